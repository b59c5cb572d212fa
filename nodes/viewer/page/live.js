// Follows a running graph, and works its clock.

import { call } from "./api.js";
import { bookmark, onBookmark, setBookmark } from "./bookmark.js";
import { $, hideToast, setText, toast } from "./dom.js";
import { Episode } from "./episode.js";

const OVER = "The level is over. Press Reset, or choose another level.";

export class Live {
  episode = null;
  placeholder = "Waiting for a level";
  #roles;
  #shown = 0;
  #pinned = null; // a past frame that the person has scrubbed to
  #paused = false;
  #asked = []; // whether each open request will leave the clock paused

  constructor(setup) {
    this.#roles = setup.roles;
    $("reset").onclick = () => call("/simulator", "reset");
    onBookmark(({ episode, frame }) => {
      if (episode === null || episode === this.episode?.level.episode) this.seek(frame ?? Infinity);
      else toast("A running game keeps only its current episode.");
    });
  }

  add(kind, agent, value) {
    if (kind === "Level") {
      const isReloaded = !this.episode && value.episode === bookmark.episode;
      [this.#shown, this.#pinned] = [0, isReloaded ? bookmark.frame : null];
      this.episode = new Episode(value, this.#roles);
      hideToast();
    } else if (kind === "Clock") {
      this.#paused = value.paused;
    } else {
      this.episode?.add(kind, agent, value);
    }
  }

  get position() {
    return this.#pinned ?? Math.max(this.episode?.first ?? 0, Math.round(this.#shown));
  }

  // While it is, the newest state is usually ahead of what the controllers have said.
  get isRacing() {
    return this.#pinned === null && !this.#paused && !this.#isOver;
  }

  get #isOver() {
    return Boolean(this.episode?.tracks.all("State").at(-1)?.over);
  }

  seek(frame) {
    if (!this.episode) return;
    this.#pinned = frame < this.episode.last ? Math.max(frame, this.episode.first) : null;
    this.#shown = this.episode.last;
  }

  step(frames) {
    if (frames < 0 || this.#pinned !== null) this.seek(this.position + frames);
    else if (this.#isOver) toast(OVER);
    else this.#work("step", true);
  }

  toggle() {
    if (this.#pinned !== null) this.#pinned = null;
    else if (this.#willBePaused) this.#work("resume", false);
    else this.#work("pause", true);
  }

  // Eases towards the newest frame, which evens out the bursts in which frames arrive.
  advance(seconds) {
    if (!this.episode) return null;
    if (this.#pinned !== null) this.seek(this.#pinned);
    setText($("pause"), this.#pinned !== null ? "Go live" : this.#willBePaused ? "Resume" : "Pause");
    $("pause").classList.toggle("pending", this.#willBePaused !== this.#paused);
    setBookmark(this.episode.level.episode, this.#pinned);
    this.#shown += (this.episode.last - this.#shown) * Math.min(1, seconds * 20);
    return this.position;
  }

  // A second click must undo the first, even if that has not been answered yet.
  get #willBePaused() {
    return this.#asked.at(-1)?.paused ?? this.#paused;
  }

  async #work(service, paused) {
    const request = { paused };
    this.#asked.push(request);
    const error = await call("/simulator", service);
    if (error && service === "step" && this.#isOver) toast(OVER);
    this.#asked.splice(0, this.#asked.indexOf(request) + 1); // the simulator answers in order
  }
}
