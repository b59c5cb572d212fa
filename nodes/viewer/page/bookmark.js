// The episode and frame in the page's address, so that a reload comes back to them.

const EVERY = 350; // ms; browsers limit how often an address may change

function read(address) {
  const fields = new URLSearchParams(new URL(address).hash.slice(1));
  const number = (name) => (/^\d{1,9}$/.test(fields.get(name)) ? Number(fields.get(name)) : null);
  return { episode: number("episode"), frame: number("frame") };
}

export const bookmark = read(location.href);

// For an address that the person changes.
export const onBookmark = (go) => addEventListener("hashchange", ({ newURL }) => go(read(newURL)));

let written = -Infinity;

// Call it on every animation frame. A null frame clears the bookmark.
export function setBookmark(episode, frame) {
  const hash = frame === null ? "" : `#episode=${episode}&frame=${frame}`;
  if (hash === location.hash || performance.now() - written < EVERY) return;
  written = performance.now();
  history.replaceState(null, "", location.pathname + hash);
}
