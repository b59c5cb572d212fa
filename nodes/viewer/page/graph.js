// The nodes and topics, drawn as rqt_graph does, and the list of nodes.

import { $, changeDetector, make, setText } from "./dom.js";
import { layOut } from "./layout.js";

const LETTER = 7.3; // px
const HEIGHT = { node: 48, topic: 34 };
const PLUMBING = /^\/(nodes|crash)$|\/(request|reply)$|^\*$/;

const [listChanged, shapeChanged] = [changeDetector(), changeDetector()];
let drawn = new Map(); // each vertex's element, by its kind and name

const toneOf = ({ alive, state, awaited }) => (state === "ended" ? "hint" : !alive ? "bad" : awaited || state !== "running" ? "warn" : "good");
const hearsAll = (node) => node.subscribes.includes("*");

export function showGraph({ nodes, rates }, characters, isRecorded) {
  const stateOf = (node) => (isRecorded && node.alive ? "recorded" : node.state + (node.awaited ? ", waited for" : ""));
  const rows = nodes.map((node) => [node.name, stateOf(node), toneOf(node)]);
  if (listChanged(rows)) {
    $("nodes").replaceChildren(...rows.map(([name, state, className]) => make("li", {}, make("span", {}, name), make("span", { className }, state))));
  }

  // The simulator listens for both characters and for the keyboard, whether or not they are in use.
  const isIdle = (topic) => {
    const [, character, kind] = topic.match(/^\/(circle|rectangle)\/(action|teleop)$/) ?? [];
    const isPlayed = characters.includes(character) || nodes.some(({ publishes }) => publishes.includes(topic));
    return kind && !(topic in rates) && (kind === "teleop" || !isPlayed);
  };
  const shown = (topics) => topics.filter((topic) => !PLUMBING.test(topic) && !isIdle(topic));
  const shape = nodes.map((node) => ({ name: node.name, column: columnOf(node), publishes: shown(node.publishes), subscribes: shown(node.subscribes) }));
  if (shapeChanged(shape)) draw(shape);

  for (const node of nodes) {
    const text = toneOf(node) === "good" && hearsAll(node) ? "hears every topic" : stateOf(node);
    annotate(`node ${node.name}`, text, toneOf(node));
  }
  for (const key of drawn.keys()) {
    const [kind, name] = key.split(" ");
    const rate = rates[name] ?? 0;
    if (kind === "topic") annotate(key, isRecorded ? `${rate} sent` : `${rate.toFixed(rate > 0 && rate < 10 ? 1 : 0)} Hz`, "hint");
  }
}

function columnOf(node) {
  if (["simulator", "game", "player"].includes(node.kind) || hearsAll(node)) return 0;
  return node.kind === "planner" ? 4 : 2;
}

function annotate(key, text, tone) {
  const note = drawn.get(key).lastChild;
  setText(note, text);
  note.setAttribute("class", `note ${tone}`);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function draw(shape) {
  const nodes = shape.map((node) => ({ ...node, kind: "node", width: Math.max(node.name.length, 15) * LETTER + 36 }));
  const names = [...new Set(nodes.flatMap(({ publishes, subscribes }) => [...publishes, ...subscribes]))].sort();
  const edges = [];
  const topics = names.map((name) => {
    const [publishers, subscribers] = ["publishes", "subscribes"].map((way) => nodes.filter((node) => node[way].includes(name)));
    const column = Math.min(3, 1 + Math.min(...[...publishers, ...subscribers].map((node) => node.column)));
    const topic = { name, kind: "topic", column, width: Math.max(name.length, 9) * LETTER + 16, isUnfed: !publishers.length };
    edges.push(...publishers.map((from) => ({ from, to: topic })), ...subscribers.map((to) => ({ from: topic, to })));
    return topic;
  });
  const vertices = [...nodes, ...topics];
  const links = layOut(vertices, edges);
  const paths = links.map((link) => drawLink(link, links));
  drawn = new Map(vertices.map((vertex) => {
    const element = drawVertex(vertex);
    const touches = ({ edge }) => edge.from === vertex || edge.to === vertex;
    const light = (isOn) => paths.forEach((path, i) => path.classList.toggle("lit", isOn && touches(links[i])));
    Object.assign(element, { onpointerenter: () => light(true), onpointerleave: () => light(false) });
    return [`${vertex.kind} ${vertex.name}`, element];
  }));

  const all = [...vertices, ...links.map(({ to }) => to)];
  const right = Math.max(0, ...all.map(({ x, width }) => x + width / 2));
  const [top, bottom] = [Math.min(0, ...all.map(({ y }) => y)) - 36, Math.max(0, ...all.map(({ y }) => y)) + 36];
  const margin = Math.max(16, (900 - right) / 2); // a small graph is not blown up
  const head = svg("marker", { id: "arrow", viewBox: "0 0 8 6", refX: 8, refY: 3, markerWidth: 7, markerHeight: 5.25, orient: "auto" }, svg("path", { d: "M0 0L8 3L0 6z" }));
  $("graph").setAttribute("viewBox", `${-margin} ${top} ${right + 2 * margin} ${bottom - top}`);
  $("graph").replaceChildren(head, ...paths, ...drawn.values());
}

function drawVertex({ kind, name, x, y, width, isUnfed }) {
  const height = HEIGHT[kind];
  const outline = kind === "node"
    ? svg("ellipse", { rx: width / 2, ry: height / 2 })
    : svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 3 });
  const attributes = { class: `${kind}${isUnfed ? " unfed" : ""}`, transform: `translate(${x} ${y})` };
  return svg("g", attributes, outline, svg("text", { y: -2 }, name), svg("text", { y: 12 }));
}

// Where a link meets a vertex. Those on one side are fanned out, so that each arrowhead can be seen.
function port(vertex, other, links) {
  const side = Math.sign(other.x - vertex.x);
  if (vertex.isBend) return [vertex.x + (side * vertex.room) / 2, vertex.y];
  const ends = links.flatMap(({ from, to }) => (from === vertex ? [to] : to === vertex ? [from] : []));
  const fan = [...new Set(ends)].filter(({ x }) => Math.sign(x - vertex.x) === side).sort((a, b) => a.y - b.y);
  const share = (2 * (fan.indexOf(other) + 1)) / (fan.length + 1) - 1; // of the half height
  const reach = vertex.kind === "node" ? Math.sqrt(1 - share ** 2) : 1;
  return [vertex.x + (side * reach * vertex.width) / 2, vertex.y + (share * HEIGHT[vertex.kind]) / 2];
}

function drawLink({ from, to, edge }, links) {
  const [[x1, y1], [x2, y2]] = [port(from, to, links), port(to, from, links)];
  const way = Math.sign(to.x - from.x);
  const middle = (from.x + (way * from.room) / 2 + to.x - (way * to.room) / 2) / 2;
  const d = `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}${to.isBend ? `h${way * to.room}` : ""}`;
  const head = to.isBend ? {} : { "marker-end": "url(#arrow)" };
  return svg("path", { class: "edge", d, ...head }, svg("title", {}, `${edge.from.name} → ${edge.to.name}`));
}
