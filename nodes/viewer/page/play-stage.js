// The players' picture: the level, characters with faces, and what the partner asks for.

import { $, setText } from "./dom.js";
import { drawCharacters, drawDiamond, drawDisc, drawObstacles, fitArena, paint } from "./scenery.js";

const BEHIND = 2; // frames by which the picture trails the newest state, so that it moves evenly
const BURST = 450; // ms
const GLIDING = ["x", "y", "width", "height", "radius"];

export class PlayStage {
  #states = [];
  #shown = 0; // a frame, with a fraction
  #caughtAt = []; // by diamond
  #drawnAt = 0;

  constructor(setup, level) {
    Object.assign(this, { setup, level });
  }

  add(state) {
    const isFirst = !this.#states.length;
    state.caught.forEach((caught, i) => caught && (this.#caughtAt[i] ??= isFirst ? -Infinity : performance.now()));
    this.#states = [...this.#states.slice(-20), state];
  }

  // `tags` are words to hang over the characters.
  draw(now, tags, isRunning) {
    const { setup, level } = this;
    const pen = fitArena($("stage"), $("stage-box"), setup);
    const state = this.#advance(now, isRunning);
    pen.fillStyle = pen.createLinearGradient(0, 0, 0, setup.arena.height);
    ["#9fd0f7", setup.colors.sky].forEach((color, i) => pen.fillStyle.addColorStop(i, color));
    pen.fillRect(0, 0, setup.arena.width, setup.arena.height);
    drawObstacles(pen, setup, level);
    level.diamonds.forEach((point, i) => drawGem(pen, setup, point, (now - this.#caughtAt[i]) / BURST));
    drawCharacters(pen, setup, state, "#00000030");
    for (const body of [state.rectangle, state.circle]) if (body) drawFace(pen, body, now);
    for (const [who, tag] of Object.entries(tags)) drawTag(pen, state[who], tag, now);
    const [speaker, request] = (isRunning && Object.entries(state.requests)[0]) || [];
    if (request?.mark) drawPointer(pen, ...request.mark, "#ff5d47", now);
    showBubble(setup.arena, state[speaker], state[speaker === "circle" ? "rectangle" : "circle"], request?.words);
  }

  #advance(now, isRunning) {
    const [states, last] = [this.#states, this.#states.at(-1)];
    const frames = (Math.min(100, now - this.#drawnAt) * this.setup.frames_per_second) / 1000;
    const wanted = last.frame - (isRunning ? BEHIND : 0);
    this.#drawnAt = now;
    this.#shown += frames + (wanted - this.#shown - frames) * 0.15;
    this.#shown = Math.min(last.frame, Math.max(this.#shown, states[0].frame, wanted - 10));
    const to = states.find(({ frame }) => frame >= this.#shown);
    const from = states.findLast(({ frame }) => frame <= this.#shown);
    const share = (this.#shown - from.frame) / (to.frame - from.frame || 1);
    const between = (a, b) => a && { ...b, ...Object.fromEntries(GLIDING.filter((key) => key in a).map((key) => [key, a[key] + share * (b[key] - a[key])])) };
    return { ...last, circle: between(from.circle, to.circle), rectangle: between(from.rectangle, to.rectangle) };
  }
}

// `age` is NaN until it is caught, and runs from 0 to 1 as it bursts.
function drawGem(pen, setup, [x, y], age) {
  if (Number.isNaN(age)) {
    drawDiamond(pen, setup, [x, y], setup.colors.diamond);
    drawDiamond(pen, setup, [x, y - 6], "#ffffff45", 0.55);
  }
  for (let i = 0; age < 1 && i < 8; i++) {
    const [angle, reach] = [(i * Math.PI) / 4, 20 + 70 * Math.sqrt(Math.max(0, age))];
    drawDiamond(pen, setup, [x + reach * Math.cos(angle), y + reach * Math.sin(angle)], setup.colors.diamond, 0.35 * (1 - age));
  }
}

// How far a body reaches above its centre.
const halfHeight = ({ radius, width, height, angle }) => radius ?? (Math.abs(width * Math.sin(angle)) + Math.abs(height * Math.cos(angle))) / 2;

// It stays upright, and looks where it is going.
function drawFace(pen, body, now) {
  const look = (speed) => Math.max(-1, Math.min(1, speed / 150));
  const [x, y] = [body.x + 4 * look(body.vx), body.y - 0.2 * halfHeight(body)];
  const isBlinking = (now + (body.radius ? 0 : 1700)) % 4300 < 120;
  for (const side of [-10, 10]) {
    pen.beginPath();
    pen.ellipse(x + side, y, 8, isBlinking ? 1 : 9, 0, 0, 2 * Math.PI);
    paint(pen, "#fff", "#1d2129", 1.5);
    if (!isBlinking) drawDisc(pen, x + side + 3 * look(body.vx), y + 3 * look(body.vy), 4, "#1d2129");
  }
  pen.beginPath();
  pen.arc(x, y + 9, 10, 0.2 * Math.PI, 0.8 * Math.PI);
  paint(pen, null, "#1d2129", 2.5);
}

// An arrowhead that bobs over a point.
function drawPointer(pen, x, y, color, now) {
  const tip = y - 5 - 10 * Math.abs(Math.sin(now / 200));
  pen.beginPath();
  for (const [across, up] of [[0, 0], [-22, 26], [-9, 26], [-9, 46], [9, 46], [9, 26], [22, 26]]) pen.lineTo(x + across, tip - up);
  pen.closePath();
  paint(pen, color, "#1d2129", 3);
}

function drawTag(pen, body, text, now) {
  const top = Math.max(110, body.y - halfHeight(body));
  drawPointer(pen, body.x, top, "#fff", now);
  Object.assign(pen, { font: "900 28px system-ui, sans-serif", textAlign: "center", fillStyle: "#fff", lineWidth: 6 });
  pen.strokeText(text, body.x, top - 72);
  pen.fillText(text, body.x, top - 72);
}

// Over the speaker, or under it at the ceiling. It keeps within the arena, and steps aside for the listener.
function showBubble(arena, body, listener, words) {
  const bubble = $("bubble");
  bubble.hidden = !words;
  if (!words) return;
  setText(bubble, words);
  const scale = $("stage").clientWidth / arena.width;
  const [across, down, reach] = [bubble.offsetWidth / scale, bubble.offsetHeight / scale, halfHeight(body) + 20];
  const top = body.y + (bubble.classList.toggle("below", body.y - reach < down) ? reach : -reach - down);
  let left = body.x - across / 2;
  if (listener && Math.abs(listener.y - top - down / 2) < down / 2 + halfHeight(listener)) {
    const room = (listener.radius ?? listener.width / 2) + 6;
    const isLeftward = Math.abs(listener.x - body.x) < room ? body.x > arena.width / 2 : listener.x > body.x;
    left = isLeftward ? Math.min(left, listener.x - room - across) : Math.max(left, listener.x + room);
  }
  left = Math.max(0, Math.min(left, arena.width - across));
  bubble.style.cssText = `left: ${left * scale}px; top: ${top * scale}px; --tail: ${(body.x - left) * scale}px`;
}
