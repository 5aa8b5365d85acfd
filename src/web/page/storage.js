// The browser's storage, which may be full or forbidden. Nothing here throws.

/** @template T @param {() => T} action @param {T} otherwise */
function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

/** @param {() => Storage} area Where it is forbidden, even naming it throws. */
const storeIn = (area) => ({
  keys: () => attempt(() => Object.keys(area()), []),
  get: (/** @type {string} */ key) => attempt(() => area().getItem(key), null),
  /** Null unless it is JSON. @param {string} key @returns {any} */
  getJson: (key) => attempt(() => JSON.parse(area().getItem(key) ?? ""), null),
  /** @param {string} key @param {string} value @returns {boolean} Whether it was stored. */
  set: (key, value) => attempt(() => (area().setItem(key, value), true), false),
  remove: (/** @type {string} */ key) => attempt(() => area().removeItem(key), undefined),
});

/** Shared by all tabs, and kept when they close. */
export const browserStore = storeIn(() => localStorage);
/** Kept over a reload, until the tab is closed. */
export const tabStore = storeIn(() => sessionStorage);

/** Not `randomUUID`, which plain HTTP from another host does not have. */
export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
