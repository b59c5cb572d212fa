// What each thing in the picture is: the layers' switches, and the key under them.

import { $, changeDetector, make } from "./dom.js";

export const hiddenLayers = new Set();
const [layersChanged, keyChanged] = [changeDetector(), changeDetector()];

const swatch = (shape, color) => make("i", { className: `swatch ${shape}`, style: `--mark: ${color}` });

export function showLayers({ colors }, episode, frame, onChange) {
  const trail = episode ? [["trail", { shape: "trail", color: colors[`${episode.characters[0]} trail`] }]] : [];
  const layers = [...new Map([...trail, ...(episode?.layersAt(frame) ?? [])])];
  if (!layersChanged(layers)) return;
  $("layers").replaceChildren(...layers.map(([layer, { shape, color }]) => {
    const onchange = ({ target }) => {
      hiddenLayers[target.checked ? "delete" : "add"](layer);
      onChange();
    };
    return make("label", {}, make("input", { type: "checkbox", checked: !hiddenLayers.has(layer), onchange }), layer, swatch(shape, color));
  }));
}

// `markers` are those that are drawn.
export function showKey({ colors, letters }, episode, markers) {
  const walls = [["yellow", "circle"], ["green", "rectangle"]].filter(([color]) => episode?.level.obstacles.some((each) => each.color === color));
  const lettered = markers.flatMap(({ labels, color }) => labels.map((label) => [label.match(/^\d+ ([A-Z]+)$/)?.[1], color]));
  const entries = !episode ? [] : [
    ...episode.characters.map((who) => ["trail", colors[`${who} trail`], `${who}'s trail`]),
    ...(markers.some(({ layer, shape }) => layer !== "trail" && shape === "path") ? [["path", colors.black, "planned route"]] : []),
    ["gem", colors.diamond, "diamond"],
    ["gem", colors.caught, "caught"],
    ...walls.map(([color, who]) => ["boxes", colors[color], `the ${who} passes`]),
    ...[...new Map(lettered)].filter(([each]) => each in letters).map(([each, color]) => ["dots", color, `${each}: ${letters[each]}`]),
  ];
  if (keyChanged(entries)) $("key").replaceChildren(...entries.map(([shape, color, text]) => make("span", {}, swatch(shape, color), text)));
}
