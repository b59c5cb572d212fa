// The slider, the marks above it, and the text of the latest marks.

import { $, changeDetector, make, setText } from "./dom.js";
import { indexAt } from "./episode.js";

const LEGEND = {
  catch: "catch",
  keyboard: "keyboard",
  replan: "new plan",
  swap: "swap",
  change: "parameter set",
  correction: "correction",
  failure: "no plan",
  refusal: "change refused",
  ending: "node ended",
  crash: "crash",
};
const PLACES = 400; // on the timeline; marks of one kind that share a place are drawn as one

const eventsChanged = changeDetector();
let drawnMarks;

export function showSlider(episode, frame) {
  const { first, last } = episode ?? { first: 0, last: 0 };
  Object.assign($("scrub"), { min: first, max: last, value: frame });
  $("marks").style.cssText = `--first: ${first}; --length: ${last - first || 1}`;
}

export function showTimeline(episode, frame, seek) {
  const marks = episode?.marks ?? [];
  const describe = ({ agent, text }) => (agent && episode.agents.size > 1 ? `${agent}: ${text}` : text);
  setText($("frame"), episode ? `frame ${frame}` : "");
  if (marks !== drawnMarks) {
    drawnMarks = marks;
    const spacing = Math.max(1, ((episode?.last ?? 0) - (episode?.first ?? 0)) / PLACES);
    const apart = new Map(marks.map((mark) => [`${mark.kind} ${Math.floor(mark.frame / spacing)}`, mark]));
    $("marks").replaceChildren(...[...apart.values()].map((mark) => {
      const title = `frame ${mark.frame}: ${describe(mark)}`;
      return make("span", { className: mark.kind, title, style: `--frame: ${mark.frame}`, onpointerdown: () => seek(mark.frame) });
    }));
    const kinds = Object.keys(LEGEND).filter((kind) => marks.some((mark) => mark.kind === kind));
    $("legend").replaceChildren(...kinds.map((kind) => make("span", { className: kind }, LEGEND[kind])));
  }

  const end = indexAt(marks, frame) + 1;
  const latest = end ? marks.slice(indexAt(marks, marks[end - 1].frame - 1) + 1, end) : [];
  $("previous").disabled = indexAt(marks, frame - 1) < 0;
  $("next").disabled = end === marks.length;
  setText($("events-title"), end ? `Events at frame ${latest[0].frame}` : "Events");
  if (!eventsChanged(latest)) return;
  $("events").replaceChildren(...latest.reverse().map((mark) => make("p", { className: mark.kind }, describe(mark))));
  if (!end) $("events").append(make("span", { className: "hint" }, "None so far."));
}
