// Plays a recording, which it reads one window of frames at a time.

import { ask } from "./api.js";
import { bookmark, onBookmark, setBookmark } from "./bookmark.js";
import { $, fillSelect, make, setText, toast } from "./dom.js";
import { Episode, Tracks } from "./episode.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const KEPT_WINDOWS = 3;
const AHEAD = 400; // frames before a window's end at which the next is read

export class Playback {
  episode = null; // none while one is loading
  #setup;
  #number = 0;
  #outline;
  #windows = [];
  #shownWindow;
  #reading = false;
  #position = 0;
  #playing = false;

  constructor(setup) {
    this.#setup = setup;
    document.body.classList.add("is-recorded");
    setText($("log-name"), setup.log + (setup.cut ? " (cut short)" : ""));
    fillSelect($("speed"), SPEEDS.map((speed) => [speed, `${speed}×`]), 1);
    $("episode").append(...setup.episodes.map((title, i) => {
      const [outcome, ...name] = title.split(" · ");
      return make("optgroup", { label: name.join(" · ") }, new Option(`${i + 1}: ${outcome}`, i + 1));
    }));
    $("episode").onchange = ({ target }) => this.#open(Number(target.value), 0);
    this.#goTo(bookmark);
    onBookmark((place) => this.#goTo(place));
  }

  #goTo({ episode, frame }) {
    const [number, count] = [episode ?? (this.#number || 1), this.#setup.episodes.length];
    const isKnown = number >= 1 && number <= count;
    if (!isKnown) toast(`The recording has no episode ${number}; its last is ${count}.`);
    if (number === this.#number) this.seek(frame ?? 0);
    else if (isKnown) this.#open(number, frame ?? 0);
    else if (!this.#number) this.#open(1, 0);
  }

  get placeholder() {
    return `Loading episode ${this.#number}`;
  }

  get crash() {
    return this.episode && this.#outline.crash;
  }

  get position() {
    return Math.floor(this.#position);
  }

  seek(frame) {
    [this.#position, this.#playing] = [this.#within(frame), false];
  }

  step(frames) {
    this.seek(this.position + frames);
  }

  toggle() {
    if (this.#position === this.episode?.last) this.#position = this.episode.first;
    this.#playing = !this.#playing;
  }

  // The frame to draw after these seconds, or null while it is loading.
  advance(seconds) {
    if (!this.episode) return null;
    if (this.#playing && this.#windowAt(this.position)) {
      this.#position = this.#within(this.#position + seconds * this.#setup.frames_per_second * Number($("speed").value));
      this.#playing = this.#position < this.episode.last;
    }
    setText($("pause"), this.#playing ? "Pause" : "Play");
    setBookmark(this.#number, this.position);
    const current = this.#windowAt(this.position);
    const wanted = current && this.#playing ? this.position + AHEAD : this.position;
    if (!this.#windowAt(wanted)) this.#read(wanted);
    if (current && current !== this.#shownWindow) this.#show(current);
    return current ? this.position : null;
  }

  #within(frame) {
    return this.episode ? Math.min(Math.max(frame, this.episode.first), this.episode.last) : frame;
  }

  async #open(number, frame) {
    [this.episode, this.#number, this.#windows] = [null, number, []];
    $("episode").value = number;
    setText($("episode-name"), this.#setup.episodes[number - 1]);
    this.seek(frame);
    const { value: outline, error } = await ask({ episode: number });
    if (error) toast(error);
    if (!outline || number !== this.#number) return; // another was chosen meanwhile
    const { level, first, last, trail, marks, layers, agents } = (this.#outline = outline);
    const known = { first, last, trail, marks, layers, agents: new Set(agents) };
    this.episode = Object.assign(new Episode(level, this.#setup.roles), known);
    this.#position = this.#within(this.#position);
    this.#shownWindow = null;
  }

  #windowAt(frame) {
    return this.#windows.find(({ start, end }) => start <= frame && frame < (end ?? Infinity));
  }

  async #read(frame) {
    if (this.#reading) return;
    this.#reading = true;
    const number = this.#number;
    const { value } = await ask({ episode: number, frame });
    this.#reading = false;
    if (!value || number !== this.#number) return;
    const [tracks, marks] = [new Tracks(), []];
    for (const [kind, agent, each] of value.entries) {
      if (kind === "Mark") marks.push({ ...each, agent });
      else tracks.add(kind, agent, each);
    }
    this.#windows = [{ start: value.start, end: value.end, tracks, marks }, ...this.#windows].slice(0, KEPT_WINDOWS);
  }

  // The outline of a very long episode has only a sample of its marks, and a window has all of its own.
  #show(shown) {
    const marks = new Map([...this.#outline.marks, ...shown.marks].map((mark) => [JSON.stringify(mark), mark]));
    Object.assign(this.episode, { tracks: shown.tracks, marks: [...marks.values()].sort((a, b) => a.frame - b.frame) });
    this.#shownWindow = shown;
  }
}
