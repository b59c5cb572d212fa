// The nodes' parameters: their fields, and the lists that choose a level, a speed or a planner.
// A control shows the node's own value, unless it is being typed in or its change is still pending.

import { call, now, read } from "./api.js";
import { $, changeDetector, fillSelect, make, reconcile } from "./dom.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, "max"];
const TUNABLE = ["simulator", "planner", "controller"];

const savesChanged = changeDetector();
const nodes = new Map(); // those that are alive, by name
const plannerSelects = new Map(); // by the planner's node
const pending = new Map(); // how many changes each control has open

class NodeParameters {
  parameters = [];
  choices; // the simulator's levels, or a planner's planners
  #fields = new Map();
  #list = make("div");
  #lastChange;
  #newest = new Map(); // change, by control

  constructor({ name, id, kind }) {
    Object.assign(this, { name, id, kind });
    this.element = make("details", { ontoggle: () => this.element.open && this.refresh() }, make("summary", {}, name), this.#list);
  }

  value(name) {
    return this.parameters.find((each) => each.name === name)?.value;
  }

  async refresh(isSaved = false) {
    const world = this.value("world");
    this.parameters = (await read(this.name, "list_parameters")) ?? this.parameters;
    if (this.kind === "planner") this.choices = await read(this.name, "list_planners");
    if (this.kind === "simulator" && (isSaved || world !== this.value("world"))) this.choices = await read(this.name, "list_levels");
    show();
  }

  // A planner tries one change at a time, so each waits for the one before it, and a later choice replaces it.
  async change(control, service, args) {
    const [before, madeAt] = [this.kind === "planner" && this.#lastChange, now()];
    setPending(control, +1);
    this.#newest.set(control, args);
    this.#lastChange = Promise.resolve(before).then(() => this.#newest.get(control) === args && call(this.name, service, args, madeAt));
    await this.#lastChange;
    await this.refresh();
    setPending(control, -1);
    show();
  }

  set(control, name, value) {
    this.change(control, "set_parameter", { name, value }); // the node reads text by the parameter's type
  }

  show() {
    reconcile(this.#list, this.parameters.map(({ name, value, schema }) => {
      const key = `${name} ${typeof value === "boolean"}`;
      if (!this.#fields.has(key)) this.#fields.set(key, this.#field(name, typeof value === "boolean", schema));
      const input = this.#fields.get(key).lastChild;
      if (!pending.get(input) && !input.dataset.typing) showValue(input, value);
      return this.#fields.get(key);
    }));
  }

  #field(name, isSwitch, schema) {
    const input = make("input", { type: isSwitch ? "checkbox" : "text" });
    const endTyping = () => delete input.dataset.typing;
    input.oninput = () => (input.dataset.typing = "yes");
    input.onblur = () => {
      endTyping();
      this.show();
    };
    input.onkeydown = ({ key }) => {
      if (key !== "Escape") return;
      showValue(input, this.value(name));
      input.blur();
    };
    input.onchange = () => {
      endTyping();
      this.set(input, name, isSwitch ? input.checked : input.value);
    };
    return make("label", { title: schema.description ?? "" }, name, input);
  }
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function showRecordedParameters(byNode) {
  $("parameters").replaceChildren(...Object.keys(byNode).sort().map((node) => {
    const rows = Object.entries(byNode[node]).map(([name, value]) => make("li", {}, make("span", {}, name), make("span", {}, asText(value))));
    return make("details", {}, make("summary", {}, node), make("ul", {}, ...rows));
  }));
}

function showValue(input, value) {
  const text = asText(value);
  if (input.type === "checkbox") input.checked = value;
  else if (input.value !== text) input.value = text;
}

function setPending(control, count) {
  pending.set(control, (pending.get(control) ?? 0) + count);
  if (!control.classList.toggle("pending", pending.get(control) > 0)) pending.delete(control);
}

// With no `options`, the list is disabled and shows `absent`.
function offer(select, options, chosen, absent = "–") {
  select.disabled = !options;
  if (!options) fillSelect(select, [["", absent]], "");
  else if (!pending.get(select)) fillSelect(select, options, chosen);
}

function show() {
  reconcile($("parameters"), [...nodes.keys()].sort().map((name) => nodes.get(name).element));
  for (const node of nodes.values()) node.show();
  const simulator = nodes.get("/simulator");
  const [speed, world, level] = ["speed", "world", "level"].map((name) => simulator?.value(name));
  const speeds = speed && [...new Set([...SPEEDS, speed])];
  offer($("speed"), speeds?.map((each) => [each, each === "max" ? each : `${each}×`]), speed);
  offer($("world"), simulator?.choices?.worlds.map((each) => [each, each.split("/").at(-1)]), world);
  offer($("level"), simulator?.choices?.levels.map((each) => [each, `level ${each}`]), level);
  for (const [name, select] of plannerSelects) {
    const planner = nodes.get(name);
    offer(select, planner?.choices?.map((each) => [each, each]), planner?.value("planner"), planner ? "…" : "no planner");
  }
}

export function startParameters() {
  const simulator = () => nodes.get("/simulator");
  $("speed").onchange = ({ target }) => simulator().set(target, "speed", Number(target.value) || target.value);
  $("world").onchange = ({ target }) => simulator().change(target, "load_level", { world: target.value });
  $("level").onchange = ({ target }) => simulator().change(target, "load_level", { level: Number(target.value) });
  show();
}

// Each node is asked apart, since one that is busy answers late.
export function followNodes(graphNodes, saves) {
  if (savesChanged(saves)) nodes.get("/simulator")?.refresh(true); // the file may have gained a level
  const alive = graphNodes.filter(({ kind, alive }) => alive && TUNABLE.includes(kind));
  const gone = [...nodes.values()].filter((node) => !alive.some(({ id }) => id === node.id));
  for (const { name } of gone) nodes.delete(name);
  const come = alive.filter(({ name }) => !nodes.has(name));
  for (const each of come) nodes.set(each.name, new NodeParameters(each));
  for (const { name, revision } of alive) {
    if (nodes.get(name).revision !== revision) Object.assign(nodes.get(name), { revision }).refresh();
  }
  if (gone.length || come.length) show();
}

export function plannerSelect(agent) {
  const name = `/${agent}/planner`;
  const select = make("select", { id: `planner-${agent}`, ariaLabel: `Planner of ${agent}` });
  select.onchange = () => nodes.get(name).set(select, "planner", select.value);
  plannerSelects.set(name, select);
  show();
  return select;
}
