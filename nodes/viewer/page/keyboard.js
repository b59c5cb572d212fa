// Playing a character by hand, with the official game's keys.

import { send } from "./api.js";
import { isTyping, make } from "./dom.js";

const KEYS = {
  circle: { KeyA: "roll_left", KeyD: "roll_right", KeyW: "jump", KeyS: "grow" },
  rectangle: { KeyJ: "move_left", KeyL: "move_right", KeyI: "morph_up", KeyK: "morph_down" },
};
const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"]; // for the character taken last
const HINTS = { circle: "A D roll, W jump, S grow, or the arrows", rectangle: "J L move, I K morph, or the arrows" };

let driven = []; // from this tab
let held = [];
let simulator = null; // the id of the one that is running
const sent = {};
const controls = {};

export const moveOf = (character) => sent[character];
export const isDriving = () => driven.length > 0;

function moveFor(character, code) {
  const arrow = character === driven.at(-1) ? ARROWS.indexOf(code) : -1;
  return KEYS[character][code] ?? Object.values(KEYS[character])[arrow];
}

function update() {
  for (const character of Object.keys(KEYS)) {
    const isDriven = driven.includes(character);
    const move = isDriven ? (held.map((code) => moveFor(character, code)).findLast(Boolean) ?? "none") : null;
    if (move !== (sent[character] ?? null)) send({ type: "drive", character, move });
    sent[character] = move;
    if (!controls[character]) continue;
    Object.assign(controls[character].button, { ariaPressed: isDriven, disabled: !simulator });
    controls[character].hint.hidden = !isDriven;
  }
}

function hold(codes) {
  held = codes;
  update();
}

addEventListener("keydown", (event) => {
  if (event.key === "Meta") hold([]); // macOS reports no release while it is down
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isShortcut || isTyping(event) || !driven.some((character) => moveFor(character, event.code))) return;
  event.preventDefault();
  if (!event.repeat) hold([...held.filter((code) => code !== event.code), event.code]);
});
addEventListener("keyup", (event) => hold(held.filter((code) => code !== event.code)));
addEventListener("blur", () => hold([]));

export function drive(characters) {
  driven = characters;
  update();
}

// Each of a character's moves, with the keys that make it while these `characters` are driven.
export function keysOf(character, characters) {
  const arrows = character === characters.at(-1) ? [..."←→↑↓"] : [];
  return Object.entries(KEYS[character]).map(([code, move], i) => [move, [arrows[i], code.slice(3)].filter(Boolean)]);
}

// A new simulator knows nothing of who held a character in the old one. The page takes its `own` at once.
export function followSimulator(id, own) {
  if (id === simulator) return;
  [simulator, held] = [id, []];
  drive([]);
  if (id) drive(own);
}

// A button that takes the character from its controller and hands it back, and the hint that goes with it.
export function driveControls(character, label) {
  const onclick = () => drive(driven.includes(character) ? driven.filter((each) => each !== character) : [...driven, character]);
  const button = make("button", { id: `drive-${character}`, onclick }, label);
  controls[character] = { button, hint: make("p", { className: "hint" }, HINTS[character]) };
  update();
  return controls[character];
}

// Hands back the characters that have no button any more.
export function keepOnly(characters) {
  drive(driven.filter((character) => characters.includes(character)));
}
