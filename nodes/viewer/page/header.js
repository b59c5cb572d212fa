// The level's name, the score, and whatever is wrong with the nodes.

import { $, changeDetector, make, setText } from "./dom.js";

const healthChanged = changeDetector();

export function showTitle(episode, placeholder) {
  const level = episode?.level;
  const game = { official: " · official game", compiled: " · compiled physics" }[level?.game] ?? "";
  setText($("title"), level ? `${level.world.split("/").at(-1)} · level ${level.number}${game}` : placeholder);
  setText($("description"), level?.description ?? "");
}

export function showScore(episode, frame) {
  const [state, score] = ["State", "Score"].map((kind) => episode?.tracks.at(frame, kind));
  setText($("clock"), state ? `${state.seconds.toFixed(2)} / ${episode.level.time_limit} s` : "–");
  setText($("diamonds"), score ? `${score.diamonds} / ${episode.level.diamonds.length}` : "–");
  setText($("score"), String(score?.score ?? "–"));
  setText($("outcome"), { true: "Completed", false: "Out of time" }[score?.completed] ?? "");
  $("outcome").className = score?.completed ? "good" : "bad";
}

function noticeOf({ name, kind, alive, state, reason, awaited }) {
  const how = { running: "", "not started": "has not started", ended: "has ended" }[state] ?? `is ${state}`;
  const tone = alive || state === "not started" ? "warn" : "bad";
  const isKilled = reason.includes("killed by") && ["simulator", "planner", "controller"].includes(kind);
  if (reason) return { tone, text: `${name} died: ${reason}${isKilled ? `; to stop and start it by yourself, launch with --without ${kind}` : ""}` };
  if (awaited) return { tone, text: `Waiting for ${name}${how && `, which ${how}`}` };
  return how && state !== "ended" ? { tone, text: `${name} ${how}` } : null;
}

// `crash` is the mark of the one that ended the episode, if one did.
export function showHealth(nodes, crash, stopped, fileError) {
  const notices = nodes.map(noticeOf).filter(Boolean);
  if (crash) notices.unshift({ tone: "bad", text: `At frame ${crash.frame}${crash.or_later ? " or later" : ""}, ${crash.text}`, output: crash.output });
  if (fileError) notices.push({ tone: "warn", text: `The saved level cannot be played: ${fileError}` });
  if (stopped) notices.push({ tone: "bad", text: "The viewer has stopped" });
  if (!healthChanged(notices)) return;
  $("health").replaceChildren(...notices.map(({ tone, text, output }) => {
    if (!output?.length) return make("p", { className: tone }, text);
    const lines = make("pre", {}, output.join("\n"));
    const ontoggle = () => (lines.scrollTop = lines.scrollHeight); // a traceback ends with the user's own code
    return make("details", { className: tone, ontoggle }, make("summary", { title: "Its last output" }, text), lines);
  }));
}
