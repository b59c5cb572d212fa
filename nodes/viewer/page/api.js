// The page's line to the viewer node.

import { toast } from "./dom.js";

export const tab = crypto.randomUUID();

// Resolves to the answer. A refusal is shown, and resolves to undefined.
export async function command(body) {
  try {
    const response = await fetch("command", { method: "POST", body: JSON.stringify(body) });
    const { value, error } = await response.json();
    if (error) toast(error);
    return value;
  } catch {
    toast("The viewer has stopped.");
  }
}

export const call = (node, service, args = {}) => command({ type: "call", node, service, arguments: args });
export const setParameter = (node, name, value) => call(node, "set_parameter", { name, value });
