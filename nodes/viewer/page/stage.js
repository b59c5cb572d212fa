// Draws the level, the characters and the planners' markers.

import { $, setText } from "./dom.js";
import { indexAt } from "./episode.js";
import { hiddenLayers, showKey } from "./key.js";
import { drawCharacters, drawDiamond, drawDisc, drawObstacles, fitArena, paint } from "./scenery.js";

const LINE = 17; // px of a label
const NO_MARK = [560, 80]; // where a request to the partner is written if it has no place

// In the game's pixels, which are those of a level file.
export function followPointer({ arena }) {
  $("stage").onpointermove = ({ offsetX, offsetY }) => {
    const scale = arena.width / $("stage").getBoundingClientRect().width;
    setText($("pointer"), `x ${Math.round(offsetX * scale)}, y ${Math.round(offsetY * scale)}`);
  };
  $("stage").onpointerleave = () => setText($("pointer"), "");
}

export function drawStage(setup, episode, frame) {
  const { colors, arena } = setup;
  const shown = episode ? shownMarkers(episode, frame, colors) : [];
  showKey(setup, episode, shown);
  const pen = fitArena($("stage"), $("stage-box"), setup);
  if (!episode) return;
  pen.fillStyle = colors.sky;
  pen.fillRect(0, 0, arena.width, arena.height);
  for (const marker of shown) if (marker.shape === "boxes") drawMarker(pen, marker);
  drawObstacles(pen, setup, episode.level);
  const state = episode.tracks.at(frame, "State");
  episode.level.diamonds.forEach((point, i) => drawDiamond(pen, setup, point, colors[state?.caught[i] ? "caught" : "diamond"]));
  for (const marker of shown) if (marker.shape !== "boxes") drawMarker(pen, marker);
  drawCharacters(pen, setup, state ?? {});
  const placed = [];
  for (const marker of shown) drawLabels(pen, arena, marker, placed);
}

function shownMarkers(episode, frame, colors) {
  const { tracks, trail } = episode;
  const markers = episode.drawingsAt(frame).flatMap((each) => each.markers);
  for (const { request } of episode.drawingsAt(frame)) {
    if (request) markers.push({ layer: "request", shape: "dots", points: [request.mark ?? NO_MARK], color: "#c92a2a", size: request.mark ? 7 : 0, labels: [`“${request.words}”`] });
  }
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

function drawMarker(pen, { layer, shape, points, color, size }) {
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
    pen.setLineDash(shape === "path" && layer !== "trail" ? [6 + size, 5 + 2 * size] : []); // where it only means to go
    paint(pen, null, color, size);
    pen.setLineDash([]);
  }
}

// A label keeps within the arena, and moves off those `placed` if a few lines will do.
function drawLabels(pen, arena, { shape, points, color, size, labels }, placed) {
  Object.assign(pen, { font: "600 15px system-ui, sans-serif", fillStyle: color.slice(0, 7), strokeStyle: "#fffd", lineWidth: 4 });
  labels.forEach((label, i) => {
    const point = points[shape === "boxes" ? 2 * i : i];
    if (!point) return;
    const [left, base] = shape === "boxes" ? [point[0] + 4, point[1] + 17] : [point[0] + size + 4, point[1] - size - 1];
    const width = Math.min(pen.measureText(label).width, arena.width - 8);
    const [x, wanted] = [Math.max(4, Math.min(left, arena.width - 4 - width)), Math.max(LINE, Math.min(base, arena.height - 6))];
    const right = x + width;
    const isFree = (y) => y >= LINE && !placed.slice(-200).some((other) => Math.abs(other.y - y) < LINE && other.x < right && x < other.right);
    const y = [0, 1, 2, 3, 4, -1, -2].map((lines) => wanted - lines * LINE).find((y) => y < arena.height && isFree(y)) ?? wanted;
    placed.push({ x, y, right });
    pen.strokeText(label, x, y, width);
    pen.fillText(label, x, y, width);
  });
}
