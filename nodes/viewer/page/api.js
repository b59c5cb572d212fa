// The page's line to the viewer node: one WebSocket, which brings arrays of [kind, agent, value].

import { toast } from "./dom.js";

const ADDRESS = new URL("socket", location.href.replace(/^http/, "ws"));
const RETRY = 2000; // ms
const STOPPED = { error: "the viewer has stopped" };

const waiting = new Map(); // for answers, by the command's id
let socket;
let lastId = 0;
let clockOffset = -Infinity; // of the viewer's machine, which may be at the far end of a tunnel

export function connect(onEntries, onStop) {
  socket = new WebSocket(ADDRESS);
  socket.onmessage = ({ data }) => {
    const entries = JSON.parse(data);
    for (const [kind, , value] of entries) {
      if (kind === "Answer") settle(value);
      else if (value.now) clockOffset = Math.max(clockOffset, value.now - Date.now() / 1000);
    }
    onEntries(entries);
  };
  socket.onclose = () => {
    for (const id of waiting.keys()) settle({ id, ...STOPPED });
    onStop();
    retry();
  };
}

function settle(answer) {
  waiting.get(answer.id)?.(answer);
  waiting.delete(answer.id);
}

// A tunnel that was lost may come back.
function retry() {
  setTimeout(() => Object.assign(new WebSocket(ADDRESS), { onopen: () => location.reload(), onerror: retry }), RETRY);
}

export const now = () => Date.now() / 1000 + clockOffset;

export function send(command) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
}

// Resolves to { value } or { error }.
export function ask(command) {
  if (socket.readyState !== WebSocket.OPEN) return Promise.resolve(STOPPED);
  send({ ...command, id: ++lastId });
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

const request = (node, service, args, madeAt) => ask({ type: "call", node, service, arguments: args, made_at: madeAt });

// What the page asks for its own sake. It resolves to undefined if the node has gone.
export const read = async (node, service) => (await request(node, service, {}, now())).value ?? undefined;

// What a person asks for. A refusal is shown, and is what it resolves to.
export async function call(node, service, args = {}, madeAt = now()) {
  const { error } = await request(node, service, args, madeAt);
  if (error) toast(`${node}: ${error}`);
  return error;
}
