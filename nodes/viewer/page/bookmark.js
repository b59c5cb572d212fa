// The episode and frame in the page's address, so that a reload comes back to them.

const EVERY = 350; // ms; browsers limit how often an address may change

const opened = new URLSearchParams(location.hash.slice(1));
const number = (name) => (/^\d{1,9}$/.test(opened.get(name)) ? Number(opened.get(name)) : null);
export const bookmark = { episode: number("episode"), frame: number("frame") };

let written = -Infinity;

// Call it on every animation frame. A null frame clears the bookmark.
export function setBookmark(episode, frame) {
  const hash = frame === null ? "" : `#episode=${episode}&frame=${frame}`;
  if (hash === location.hash || performance.now() - written < EVERY) return;
  written = performance.now();
  history.replaceState(null, "", location.pathname + hash);
}
