// The players' page. The server decides which screen is shown, so a reload loses nothing.

import { connect, send } from "./api.js";
import { $, changeDetector, make, setText } from "./dom.js";
import { drive, keysOf, moveOf } from "./keyboard.js";
import { PlayStage } from "./play-stage.js";

const TAB = crypto.randomUUID();
const LAST_RESULT = 2500; // ms for which it is shown before the end screen
const SETTLING = 700; // ms after which the picture behind a card stands still
const SHORT = 10; // seconds
const VERBS = { circle: ["left", "right", "jump", "grow"], rectangle: ["left", "right", "taller", "flatter"] };

let setup, stage, state, scene;
let resultAt = -Infinity;
let changedAt = 0;
let isOffline = false;
const [sceneChanged, diamondsChanged, seatChanged] = [changeDetector(), changeDetector(), changeDetector()];

function receive(entries) {
  for (const [kind, , value] of entries) {
    if (kind === "Setup") setup = value;
    if (kind === "Level") stage = new PlayStage(setup, value);
    if (kind === "State") stage.add((state = value));
    if (kind !== "Scene") continue;
    if (value.screen === "result" && scene?.screen !== "result") resultAt = performance.now();
    scene = value;
    const held = scene.seat === TAB ? scene.people : [];
    if (seatChanged(held)) drive(held);
  }
}

function screenAt(now) {
  if (scene.screen === "end") return now - resultAt < LAST_RESULT ? "result" : "end";
  if (isOffline && scene.screen !== "fault") return "offline";
  return scene.seat && scene.seat !== TAB && scene.screen !== "fault" ? "elsewhere" : scene.screen;
}

const paragraph = (...parts) => make("p", {}, ...parts);
const named = (character) => make("b", { className: character }, character);
const figures = (values) => make("dl", {}, ...Object.entries(values).map(([name, value]) => make("div", {}, make("dd", {}, value), make("dt", {}, name))));
const sum = (name) => scene.results.reduce((total, result) => total + result[name], 0);

// The heading, the words and the button's label, if the screen has a card.
function cardOf(screen) {
  const { people, results, index } = scene;
  if (screen === "start") {
    const partner = ["circle", "rectangle"].find((who) => state[who] && !people.includes(who));
    const roles = people.length > 1
      ? ["One of you is the ", named("circle"), ", and the other is the ", named("rectangle"), "."]
      : ["You are the ", named(people[0]), ".", ...(partner ? [" Your partner is the ", named(partner), "."] : [])];
    const rules = "Collect all the diamonds before the time runs out. Each shape passes through walls of its own colour.";
    return ["Geometry Friends", [paragraph(...roles), paragraph(rules)], results.some(Boolean) || index ? `Play level ${index + 1}` : "Play"];
  }
  if (screen === "result") {
    const { completed, seconds, diamonds, total_diamonds: total, score } = results[index];
    const values = { diamonds: `${diamonds} / ${total}`, seconds: seconds.toFixed(1), score: score.toFixed(0) };
    return [completed ? "Level complete!" : "Time is up", [figures(values)], !results.every(Boolean) && "Next level"];
  }
  if (screen === "end") {
    const values = { completed: `${sum("completed")} / ${results.length}`, diamonds: `${sum("diamonds")} / ${sum("total_diamonds")}`, score: sum("score").toFixed(0) };
    return ["Thanks for playing!", [figures(values), paragraph("You can close this page.")]];
  }
  return {
    paused: ["Paused", [paragraph("The clock has stopped.")], "Continue"],
    elsewhere: ["In another tab", [paragraph("The game is being played in another tab or window.")]],
    offline: ["Disconnected", [paragraph("The page has lost the game. It will come back by itself if the game is still running.")]],
    fault: ["The game has stopped", [paragraph("Please tell whoever started it.")]],
  }[screen];
}

function showScene(screen) {
  const { results, index, people, count } = scene;
  const [heading, words, label] = cardOf(screen) ?? [];
  document.body.dataset.screen = screen;
  $("curtain").hidden = !heading;
  setText($("heading"), heading ?? "");
  $("words").replaceChildren(...(words ?? []));
  Object.assign($("go"), { hidden: !label, textContent: label || "" });
  const call = { loading: "Getting ready…", countdown: String(count), playing: "Go!" }[screen];
  $("count").replaceChildren(...(call ? [make("span", { className: screen === "playing" ? "fading" : "" }, call)] : []));
  setText($("level"), `Level ${index + 1} of ${results.length}`);
  $("progress").replaceChildren(...results.map((result, i) => make("i", { className: result ? (result.completed ? "won" : "lost") : i === index ? "now" : "" })));
  $("keys").replaceChildren(...people.map((who) => paragraph(named(who), ...keysOf(who, people).map(([move, keys], i) => (
    make("span", { id: `key-${move}` }, ...keys.map((key) => make("kbd", {}, key)), VERBS[who][i])
  )))), paragraph(make("span", {}, make("kbd", {}, "Esc"), "pause")));
}

function showCounters() {
  const left = Math.ceil(Math.max(0, stage.level.time_limit - state.seconds));
  setText($("clock"), `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`);
  $("clock").classList.toggle("short", left <= SHORT);
  const [caught, total] = [state.caught.filter(Boolean).length, state.caught.length];
  if (!diamondsChanged([caught, total])) return;
  const icon = (isCaught) => make("i", { className: isCaught ? "caught" : "" });
  $("diamonds").replaceChildren(...(total > 8 ? [`${caught} / ${total}`, icon(true)] : state.caught.map((_, i) => icon(i < caught))));
  $("diamonds").ariaLabel = `${caught} of ${total} diamonds`;
}

function tick(now) {
  requestAnimationFrame(tick);
  if (!state) return;
  const screen = screenAt(now);
  if (sceneChanged([screen, scene, innerWidth, innerHeight])) {
    showScene(screen);
    changedAt = now;
  }
  if (!$("curtain").hidden && now - changedAt > SETTLING) return;
  showCounters();
  const held = scene.people.map((who) => `key-${moveOf(who)}`);
  for (const key of $("keys").querySelectorAll("[id]")) key.classList.toggle("held", held.includes(key.id));
  const isIntroduced = ["loading", "countdown"].includes(screen) && scene.people.length === 1;
  stage.draw(now, isIntroduced ? { [scene.people[0]]: "You" } : {}, screen === "playing");
  document.body.style.setProperty("--width", $("stage").style.width);
}

const go = () => $("go").hidden || send({ type: "go", tab: TAB });
const leave = () => send({ type: "away" });
$("go").onclick = go;
addEventListener("keydown", (event) => {
  if (event.code === "Escape") leave();
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  if (!event.repeat && performance.now() - resultAt > SETTLING) go(); // not before the result has been seen
});
addEventListener("blur", leave);
document.addEventListener("visibilitychange", () => document.hidden && leave());
connect(receive, () => (isOffline = true));
requestAnimationFrame(tick);
