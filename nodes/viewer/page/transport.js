// The buttons and keys that move through an episode, live or recorded.

import { $, isTyping } from "./dom.js";
import { indexAt } from "./episode.js";
import { isDriving } from "./keyboard.js";

export function startTransport(player) {
  const toMark = (direction) => {
    const marks = player.episode?.marks ?? [];
    const mark = direction > 0 ? marks[indexAt(marks, player.position) + 1] : marks[indexAt(marks, player.position - 1)];
    if (mark) player.seek(mark.frame);
  };
  $("pause").onclick = () => player.toggle();
  $("back").onclick = () => player.step(-1);
  $("step").onclick = () => player.step(1);
  $("previous").onclick = () => toMark(-1);
  $("next").onclick = () => toMark(1);
  $("scrub").oninput = ({ target }) => player.seek(Number(target.value));

  // These keys are taken from whichever control was used last. Up, Down and Enter still work those.
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.code];
    if (direction && !isDriving()) {
      if (event.shiftKey) toMark(direction);
      else player.step(direction);
    } else if (event.code === "Space") {
      document.activeElement.blur();
      if (!event.repeat) player.toggle();
    } else if (event.key === "Enter" && event.target.matches("input[type=checkbox]")) {
      event.target.click();
    } else {
      return;
    }
    event.preventDefault();
  });
}
