// An agent's panel: its characters as numbers, its follower's signals as plots, and its detail as tables.

import { changeDetector, make, setText, sizedContext } from "./dom.js";
import { indexAt, statusAt } from "./episode.js";

const WINDOW = 400; // frames
const COLORS = ["#6ea8fe", "#ffd43b", "#ff8787", "#63e6be", "#da77f2", "#ffa94d"];
const MOTION = { x: "px from the left", y: "px from the top", vx: "px/s, rightwards", vy: "px/s, downwards" };

export class Inside {
  heading = make("h2");
  plots = make("div", { className: "plots" });
  note = make("p", { className: "note" });
  detail = make("div", { className: "detail" });
  #groupsChanged = changeDetector();
  #detailChanged = changeDetector();

  constructor(name, characters, controls) {
    Object.assign(this, { name, characters });
    const columns = Object.entries(MOTION).map(([field, title]) => make("th", { title }, field));
    this.rows = characters.map((character) => make("tr", {}, make("th", {}, character), ...columns.map(() => make("td")), make("td", { className: "move" })));
    const bodies = make("table", { className: "bodies" }, make("tr", {}, make("th", {}, "px, px/s"), ...columns, make("th", { className: "move" }, "move")), ...this.rows);
    this.element = make("section", { id: `agent-${name}` }, this.heading, ...controls, bodies, this.plots, this.note, this.detail);
  }

  // While the game `isRacing`, a move that is a frame or two old stands in for the one that has yet to come.
  show(episode, frame, isRacing) {
    const { tracks } = episode;
    const statuses = tracks.all("Status", this.name);
    const end = indexAt(statuses, frame);
    const isIdle = episode.isByHand(this.name, frame);
    const status = isIdle ? undefined : statusAt(tracks, this.name, frame);
    const byHand = tracks.at(frame, "Teleop")?.moves ?? {};
    this.#showHeading(byHand, status, statuses[end]);
    const chosen = isRacing || status?.frame === frame ? status?.move : undefined;
    this.characters.forEach((character, row) => { // a team's move is by character
      setText(this.rows[row].lastChild, text(byHand[character] ?? chosen?.[character] ?? chosen).replace("_", " "));
    });
    const state = tracks.at(frame, "State");
    this.characters.forEach((character, row) => Object.keys(MOTION).forEach((field, column) => {
      setText(this.rows[row].children[column + 1], state?.[character]?.[field].toFixed(1).replace(/^-(0\.0)$/, "$1") ?? "–");
    }));
    const note = !isIdle && tracks.at(frame, "Note", this.name);
    setText(this.note, note ? `frame ${note.frame}: ${note.text}` : "");
    this.#plot(status ? statuses.slice(Math.max(0, end - WINDOW), end + 1) : [], frame);
    if (this.#detailChanged(status?.detail ?? {})) {
      const rows = Object.entries(status?.detail ?? {});
      this.detail.replaceChildren(...rows.map(([name, value]) => make("div", {}, make("b", {}, name), render(value))));
    }
  }

  // `byHand` are the moves that people hold, which the simulator takes instead of the controller's.
  #showHeading(byHand, status, lastStatus) {
    const planner = status ? status.planner || (status.follower ? "" : "no plan") : lastStatus && `silent since frame ${lastStatus.frame}`;
    const players = this.characters.map((character) => (byHand[character] ? "keyboard" : planner));
    const words = new Set(players).size > 1 ? players.map((each, i) => each && `${this.characters[i]}: ${each}`) : [players[0]];
    setText(this.heading, [this.name, ...words].filter(Boolean).join(" · "));
  }

  // Velocities share one plot, and the other signals another.
  #plot(statuses, frame) {
    const names = Object.keys(statuses.at(-1)?.signals ?? {});
    const isVelocity = (name) => /velocity|speed/.test(name);
    const groups = [names.filter(isVelocity), names.filter((name) => !isVelocity(name))].filter((group) => group.length);
    if (this.#groupsChanged(groups)) {
      this.plots.replaceChildren(...groups.map((group) => {
        const keys = group.map((_, i) => make("span", { style: `--mark: ${COLORS[i % COLORS.length]}` }));
        return make("div", {}, make("canvas", { className: "plot" }), make("p", { className: "legend" }, ...keys));
      }));
    }
    groups.forEach((group, g) => {
      const [canvas, legend] = this.plots.children[g].children;
      drawPlot(canvas, group, statuses, frame);
      group.forEach((name, i) => setText(legend.children[i], `${name.replaceAll("_", " ")} ${text(statuses.at(-1).signals[name])}`));
    });
  }
}

function drawPlot(canvas, names, statuses, frame) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = sizedContext(canvas, width, height);
  const sizes = statuses.flatMap(({ signals }) => names.map((name) => Math.abs(signals[name] ?? 0)));
  const limit = Math.max(1, ...sizes);
  Object.assign(pen, { fillStyle: "#12151c", font: "10px system-ui, sans-serif", lineWidth: 1.5, lineJoin: "round" });
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = "#2c3342";
  pen.fillRect(0, height / 2, width, 1);
  names.forEach((name, i) => {
    pen.beginPath();
    let isJoined = false; // the line has a gap where the signal is missing, infinite or NaN
    for (const status of statuses) {
      const value = status.signals[name];
      const point = [width * (1 - (frame - status.frame) / WINDOW), height * (0.5 - (0.45 * value) / limit)];
      if (Number.isFinite(value)) pen[isJoined ? "lineTo" : "moveTo"](...point);
      isJoined = Number.isFinite(value);
    }
    pen.strokeStyle = COLORS[i % COLORS.length];
    pen.stroke();
  });
  pen.fillStyle = "#97a1b5";
  pen.fillText(`±${text(limit)}`, 4, height / 2 - 4);
}

const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function text(value) {
  if (typeof value === "number") return String(Number(value.toFixed(Math.abs(value) < 10 ? 2 : 0)));
  if (Array.isArray(value)) return value.map(text).join(", ");
  if (isRecord(value)) return Object.entries(value).map(([name, each]) => `${name} ${text(each)}`).join(" · ");
  return String(value ?? "–");
}

function render(value) {
  if (!Array.isArray(value) || !value.length || !value.every(isRecord)) return make("span", {}, text(value));
  const columns = [...new Set(value.flatMap(Object.keys))];
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, text(cell))));
  return make("table", {}, row("th", columns), ...value.map((record) => row("td", columns.map((name) => record[name]))));
}
