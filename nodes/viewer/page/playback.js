// The controls of a recording.

import { command } from "./api.js";
import { $, fillSelect, setText } from "./dom.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

export class Playback {
  #position = 0;
  #playing = false;
  #episode = null;

  constructor(setup, receive) {
    this.framesPerSecond = setup.frames_per_second;
    document.body.classList.add("is-recorded");
    setText($("log-name"), setup.log + (setup.cut ? " (cut short)" : ""));
    fillSelect($("speed"), SPEEDS.map((speed) => [speed, `${speed}×`]), 1);
    fillSelect($("episode"), setup.episodes.map((name, i) => [i + 1, `${i + 1}: ${name}`]), 1);
    $("episode").onchange = async () => receive((await command({ episode: Number($("episode").value) })) ?? []);
    $("episode").onchange();
    $("pause").onclick = () => this.#toggle();
    $("step").onclick = () => this.#step(1);
    $("back").onclick = () => this.#step(-1);
    addEventListener("keydown", (event) => {
      const action = { Space: () => this.#toggle(), ArrowRight: () => this.#step(1), ArrowLeft: () => this.#step(-1) }[event.code];
      if (!action || event.target.matches("select")) return;
      event.preventDefault();
      document.activeElement.blur();
      action();
    });
  }

  begin() {
    [this.#position, this.#playing] = [0, false];
  }

  seek(frame) {
    [this.#position, this.#playing] = [frame, false];
  }

  frame(episode, seconds) {
    this.#episode = episode;
    if (this.#playing) this.#position += seconds * this.framesPerSecond * Number($("speed").value);
    this.#position = Math.min(Math.max(this.#position, episode.firstFrame), episode.lastFrame);
    if (this.#position === episode.lastFrame) this.#playing = false;
    setText($("pause"), this.#playing ? "Pause" : "Play");
    return Math.floor(this.#position);
  }

  #toggle() {
    if (this.#position === this.#episode?.lastFrame) this.#position = 0;
    this.#playing = !this.#playing;
  }

  #step(frames) {
    this.seek(Math.floor(this.#position) + frames);
  }
}
