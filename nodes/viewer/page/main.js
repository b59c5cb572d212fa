// Takes in the viewer's entries, and redraws what has changed.

import { connect } from "./api.js";
import { $, changeDetector, make } from "./dom.js";
import { showGraph } from "./graph.js";
import { showHealth, showScore, showTitle } from "./header.js";
import { Inside } from "./inside.js";
import { driveControls, followSimulator, keepOnly } from "./keyboard.js";
import { showLayers } from "./key.js";
import { Live } from "./live.js";
import { followNodes, plannerSelect, showRecordedParameters, startParameters } from "./parameters.js";
import { Playback } from "./playback.js";
import { drawStage, followPointer } from "./stage.js";
import { showSlider, showTimeline } from "./timeline.js";
import { startTransport } from "./transport.js";

let setup, player;
let graph = { nodes: [], rates: {}, players: {} };
let stopped = false;
let insides = [];
let drawn = {}; // the episode and frame on the screen
let isStale = true;
const agentsChanged = changeDetector();
const redraw = () => (isStale = true);

function receive(entries) {
  for (const [kind, agent, value] of entries) {
    if (kind === "Setup") {
      start(value);
    } else if (kind === "Graph") {
      follow(value);
    } else if (kind !== "Answer") {
      player.add(kind, agent, value);
      redraw();
    }
  }
}

function start(value) {
  setup = value;
  player = setup.log ? new Playback(setup) : new Live(setup);
  if (setup.log) showRecordedParameters(setup.parameters);
  else startParameters();
  followPointer(setup);
  startTransport(player);
  requestAnimationFrame(tick);
}

function follow(value) {
  graph = value;
  showGraph(graph, player.episode?.characters ?? [], Boolean(setup.log));
  if (setup.log) return;
  followNodes(graph.nodes, graph.file?.saves);
  followSimulator(graph.nodes.find(({ kind, alive }) => kind === "simulator" && alive)?.id ?? null, setup.keyboard);
}

// Of the nodes that had not crashed, nothing is known any more.
function stop() {
  stopped = true;
  if (!setup) showHealth([], null, stopped);
  else if (!setup.log) follow({ ...graph, nodes: graph.nodes.filter(({ reason }) => reason) });
}

function listAgents(episode) {
  const agents = episode?.agentNames(graph.players).map((name) => [name, episode.charactersOf(name)]) ?? [];
  if (!agentsChanged(agents)) return;
  if (episode) keepOnly(episode.characters);
  showGraph(graph, episode?.characters ?? [], Boolean(setup.log));
  insides = agents.map(([name, characters]) => new Inside(name, characters, setup.log ? [] : controlsOf(name, characters)));
  $("agents").replaceChildren(...insides.map((inside) => inside.element));
  redraw();
}

function controlsOf(agent, characters) {
  const keys = characters.map((each) => driveControls(each, characters.length > 1 ? `Play ${each}` : "Play by keyboard"));
  const planners = setup.keyboard.includes(agent) ? [] : [plannerSelect(agent)];
  return [make("div", { className: "row" }, ...planners, ...keys.map(({ button }) => button)), ...keys.map(({ hint }) => hint)];
}

function draw(episode, frame) {
  [drawn, isStale] = [{ episode, frame }, false];
  showTitle(episode, player.placeholder);
  showScore(episode, frame);
  showLayers(setup, episode, frame, redraw);
  drawStage(setup, episode, frame);
  showTimeline(episode, frame, (target) => player.seek(target));
  if (episode) for (const inside of insides) inside.show(episode, frame, player.isRacing);
}

let before = 0;
function tick(now) {
  requestAnimationFrame(tick);
  const frame = player.advance(Math.min(0.25, (now - before) / 1000));
  before = now;
  // While more of an episode is loading, its last picture stays. Another episode's never does.
  const episode = frame === null && player.episode !== drawn.episode ? null : player.episode;
  $("loading").toggleAttribute("hidden", !setup.log || frame !== null || stopped);
  showHealth(setup.log ? [] : graph.nodes, player.crash, stopped, graph.file?.error);
  listAgents(episode);
  const isNew = isStale || episode !== drawn.episode || frame !== drawn.frame || !episode;
  if (isNew) showSlider(player.episode, player.position);
  if (isNew && (frame !== null || !episode)) draw(episode, frame);
}

for (const view of ["level", "graph"]) {
  $(`show-${view}`).onclick = () => {
    document.body.classList.toggle("shows-graph", view === "graph");
    for (const button of document.querySelectorAll(".switch button")) button.ariaPressed = button.id === `show-${view}`;
  };
}
new ResizeObserver(redraw).observe($("stage-box"));
connect(receive, stop);
