// What the page knows of one episode, kept so that any frame can be shown.

const MOST_FRAMES = 60000; // of a live run
const MOST_MARKS = 5000;
const SILENCE = 25; // frames

// The index of the last item at or before `frame`, or -1.
export function indexAt(items, frame) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].frame <= frame) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function insert(items, item, most) {
  items.splice(indexAt(items, item.frame) + 1, 0, item);
  if (items.length > most) items.splice(0, most / 10);
}

// The viewer's entries by kind and agent. Each holds until the next.
export class Tracks {
  #tracks = new Map();

  add(kind, agent, value) {
    const key = `${kind} ${agent}`;
    if (!this.#tracks.has(key)) this.#tracks.set(key, []);
    insert(this.#tracks.get(key), value, MOST_FRAMES);
  }

  all(kind, agent = "") {
    return this.#tracks.get(`${kind} ${agent}`) ?? [];
  }

  at(frame, kind, agent = "") {
    const values = this.all(kind, agent);
    return values[indexAt(values, frame)];
  }
}

// What a controller says of this frame. One that has fallen silent says nothing.
export function statusAt(tracks, agent, frame) {
  const status = tracks.at(frame, "Status", agent);
  return status && frame - status.frame <= SILENCE ? status : undefined;
}

export class Episode {
  tracks = new Tracks(); // of a recording, only the window that is shown
  marks = []; // by frame. It is replaced, never changed
  trail = []; // a recording's, in outline
  layers = []; // of each planner that has played: the name, and the look of its first marker
  agents = new Set(); // those that have spoken
  first = 0;
  last = 0;

  // `roles` gives the characters that an agent of each name plays.
  constructor(level, roles) {
    this.level = level;
    this.characters = Object.keys(level.starts);
    this.charactersOf = (name) => this.characters.filter((character) => roles[name]?.includes(character));
  }

  // The agents to show: those that have spoken for a character, or else the one that the graph has for it.
  agentNames(players) {
    return [...new Set(this.characters.flatMap((character) => {
      const heard = [...this.agents].filter((name) => this.charactersOf(name).includes(character));
      return heard.length ? heard : [players[character] ?? character];
    }))];
  }

  // A controller plays on, to no effect, while people hold all its characters.
  isByHand(agent, frame) {
    const moves = this.tracks.at(frame, "Teleop")?.moves ?? {};
    return this.charactersOf(agent).every((character) => moves[character]);
  }

  // The plans' pictures, and the statuses, of the agents that are really playing.
  drawingsAt(frame) {
    const playing = [...this.agents].filter((agent) => !this.isByHand(agent, frame));
    return playing.flatMap((agent) => [this.tracks.at(frame, "Picture", agent), statusAt(this.tracks, agent, frame)]).filter(Boolean);
  }

  layersAt(frame) {
    const planners = this.drawingsAt(frame).map(({ planner }) => planner);
    return this.layers.filter(({ planner }) => planners.includes(planner)).map((each) => [each.layer, each]);
  }

  add(kind, agent, value) {
    if (agent) this.agents.add(agent);
    for (const { layer, shape, color } of value.markers ?? []) {
      const { planner } = value;
      if (!this.layers.some((each) => each.planner === planner && each.layer === layer)) this.layers.push({ planner, layer, shape, color });
    }
    if (kind === "Mark") {
      this.marks = [...this.marks];
      insert(this.marks, { ...value, agent }, MOST_MARKS);
      return;
    }
    this.tracks.add(kind, agent, value);
    if (kind === "State") {
      const states = this.tracks.all(kind);
      [this.first, this.last] = [states[0].frame, states.at(-1).frame];
    }
  }
}
