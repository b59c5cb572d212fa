// The slider, and the marks above it.

import { $, make, setText } from "./dom.js";

let drawn = {};

export function showTimeline(episode, frame, seek) {
  const { firstFrame: first, lastFrame: last, marks } = episode;
  Object.assign($("scrub"), { min: first, max: last, value: frame, oninput: ({ target }) => seek(Number(target.value)) });
  setText($("frame"), `frame ${frame}`);
  if (drawn.episode !== episode || drawn.count !== marks.length) {
    drawn = { episode, count: marks.length };
    $("marks").replaceChildren(...marks.map((mark) => {
      const title = `frame ${mark.frame}: ${mark.text}`;
      return make("button", { className: mark.kind, title, onclick: () => seek(mark.frame) });
    }));
  }
  marks.forEach((mark, i) => ($("marks").children[i].style.left = `${(100 * (mark.frame - first)) / (last - first || 1)}%`));
}
