// The list of nodes and topics.

import { $, make } from "./dom.js";

export function showGraph({ nodes, topics }, recorded) {
  const item = (name, note, className) => make("li", {}, make("span", {}, name), make("span", { className }, note));
  $("nodes").replaceChildren(...nodes.map(({ name, alive, seen, awaited }) => {
    if (recorded) return item(name, "recorded", "hint");
    const life = alive ? "running" : seen ? "dead" : "not started";
    return item(name, awaited ? `${life}, waited for` : life, !alive ? "bad" : awaited ? "warn" : "good");
  }));
  $("topics").replaceChildren(...topics.map(({ name, hz }) => item(name, `${hz.toFixed(hz < 10 ? 1 : 0)} Hz`, "")));
}
