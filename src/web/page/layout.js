// Asks the worker where boxes, the frames around them and links go.

/**
 * @typedef {{width: number, height: number}} Extent
 * @typedef {{x: number, y: number}} Point
 * @typedef {Extent & {from: number, to: number}} Link Its extent is its label's.
 * @typedef {{frame?: number}} Place The index of the frame that it is in.
 * @typedef {{boxes: (Extent & Place)[], frames: Place[], links: Link[]}} Plan
 * @typedef {Extent & {boxes: (Extent & Point)[], frames: (Extent & Point)[], links: (Link & Point & {points: Point[]})[]}} Layout
 */

/** @type {Worker | undefined} */
let idle;
/** @type {Worker | undefined} */
let busy;
/** @type {{key: string, layout: Promise<Layout>} | undefined} */
let latest;

/**
 * A call with another plan ends the one before, whose promise then never settles.
 * @param {Plan} plan
 * @returns {Promise<Layout>}
 */
export function layOut(plan) {
  const key = JSON.stringify(plan);
  if (latest?.key === key) return latest.layout;
  busy?.terminate();
  const worker = (busy = idle ?? new Worker(new URL("layout-worker.js", import.meta.url)));
  idle = undefined;
  const layout = new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => {
      [idle, busy] = [worker, undefined];
      resolve(data);
    };
    worker.onerror = (event) => {
      // Not remembered, since the same plan works once a daemon that was away serves the worker's scripts again.
      latest = undefined;
      reject(new Error(event.message || "its script could not be loaded"));
    };
  });
  worker.postMessage(plan);
  latest = { key, layout };
  return layout;
}
