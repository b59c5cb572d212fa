// Draws the level, the characters and the planners' markers.

import { $, changeDetector, make } from "./dom.js";
import { indexAt, statusAt } from "./episode.js";
import { drawCharacters, drawDiamond, drawDisc, drawObstacles, fitArena, paint } from "./scenery.js";

const LINE = 17; // px of a label
const hiddenLayers = new Set();
const layersChanged = changeDetector();

export function showLayers(episode, onChange) {
  const layers = [...(episode?.layers ?? [])];
  if (!layersChanged(layers)) return;
  $("layers").replaceChildren(...layers.map((layer) => {
    const onchange = ({ target }) => {
      hiddenLayers[target.checked ? "delete" : "add"](layer);
      onChange();
    };
    return make("label", {}, make("input", { type: "checkbox", checked: !hiddenLayers.has(layer), onchange }), layer);
  }));
}

export function drawStage(setup, episode, frame) {
  const { colors, arena } = setup;
  const pen = fitArena($("stage"), $("stage-box"), setup);
  if (!episode) return;
  pen.fillStyle = colors.sky;
  pen.fillRect(0, 0, arena.width, arena.height);
  const shown = shownMarkers(episode, frame, colors);
  for (const marker of shown) if (marker.shape === "boxes") drawMarker(pen, marker);
  drawObstacles(pen, setup, episode.level);
  const state = episode.tracks.at(frame, "State");
  episode.level.diamonds.forEach((point, i) => drawDiamond(pen, setup, point, colors[state?.caught[i] ? "caught" : "diamond"]));
  for (const marker of shown) if (marker.shape !== "boxes") drawMarker(pen, marker);
  drawCharacters(pen, setup, state ?? {});
  const placed = [];
  for (const marker of shown) drawLabels(pen, marker, placed);
}

function shownMarkers(episode, frame, colors) {
  const { tracks, trail, agents } = episode;
  const playing = [...agents].filter((agent) => !episode.isByHand(agent, frame));
  const markers = playing.flatMap((agent) => [tracks.at(frame, "Picture", agent), statusAt(tracks, agent, frame)]).flatMap((each) => each?.markers ?? []);
  // A recording's window holds few states, and its outline stands in for those before them.
  const states = tracks.all("State");
  const from = states[0]?.frame ?? 0;
  const passed = [...trail.slice(0, indexAt(trail, Math.min(frame, from - 1)) + 1), ...states.slice(0, indexAt(states, frame) + 1)];
  for (const character of episode.characters) {
    const points = passed.map((each) => each[character]).filter(Boolean).map(({ x, y }) => [x, y]);
    markers.push({ layer: "trail", shape: "path", points, color: colors[`${character} trail`], size: 3, labels: [] });
  }
  return markers.filter((marker) => !hiddenLayers.has(marker.layer));
}

function drawMarker(pen, { shape, points, color, size }) {
  if (shape === "dots") {
    for (const [x, y] of points) drawDisc(pen, x, y, size, color);
  } else if (shape === "boxes") {
    for (let i = 1; i < points.length; i += 2) {
      const [[left, top], [right, bottom]] = [points[i - 1], points[i]];
      pen.beginPath();
      pen.rect(left, top, right - left, bottom - top);
      paint(pen, color, `${color.slice(0, 7)}80`, 1);
    }
  } else {
    pen.beginPath();
    points.forEach(([x, y], i) => (shape === "segments" && i % 2 === 0 ? pen.moveTo(x, y) : pen.lineTo(x, y)));
    paint(pen, null, color, size);
  }
}

// A label moves up until it covers none of those `placed`, if a few lines will do.
function drawLabels(pen, { shape, points, color, size, labels }, placed) {
  Object.assign(pen, { font: "600 15px system-ui, sans-serif", fillStyle: color.slice(0, 7), strokeStyle: "#fffd", lineWidth: 4 });
  labels.forEach((label, i) => {
    const point = points[shape === "boxes" ? 2 * i : i];
    if (!point) return;
    const [x, wanted] = shape === "boxes" ? [point[0] + 4, point[1] + 17] : [point[0] + size + 4, point[1] - size - 1];
    const right = x + pen.measureText(label).width;
    const isFree = (y) => !placed.slice(-200).some((other) => Math.abs(other.y - y) < LINE && other.x < right && x < other.right);
    const y = [0, 1, 2, 3, 4].map((lines) => wanted - lines * LINE).find(isFree) ?? wanted;
    placed.push({ x, y, right });
    pen.strokeText(label, x, y);
    pen.fillText(label, x, y);
  });
}
