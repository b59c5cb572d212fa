// Building blocks of the page. Strings only ever become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A function that tells whether its argument differs from the one before.
export function changeDetector() {
  let last;
  return (value) => {
    const before = last;
    last = JSON.stringify(value);
    return last !== before;
  };
}

export const isTyping = (event) => event.target.matches("input[type=text]");

// Makes these the children without moving any that is there, which would take its focus.
export function reconcile(parent, children) {
  for (const old of [...parent.children]) if (!children.includes(old)) old.remove();
  children.forEach((child, i) => child === parent.children[i] || parent.insertBefore(child, parent.children[i] ?? null));
}

// `options` are [value, label] pairs. A list that is right already is left alone, as it may be open.
export function fillSelect(select, options, chosen) {
  const old = [...select.options].map(({ value, text }) => [value, text]);
  if (String(old) !== String(options)) select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  if (select.value !== String(chosen)) select.value = chosen;
}

// A context for a canvas of this CSS size, sharp on any screen.
export function sizedContext(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

export const hideToast = () => ($("toast").hidden = true);

let toastTimer;
export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false, onclick: hideToast });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, 8000 + 50 * text.length);
}
