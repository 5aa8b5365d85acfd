// Errors and warnings, each with its hint and the way back to where its sizes came from.
import { byId, html, link, setChildren } from "../dom.js";
import { shapeText, shorten } from "../format.js";
import { labelOf } from "../model/network.js";

/**
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("./editor.js").Place} Place
 * @typedef {{select: (item: Item) => void, jumpTo?: (place: Place) => void}} Actions `jumpTo` needs the editor.
 */

export const MOST_PROBLEMS = 100;
const TRAIL_ENDS = 4;

/** @param {import("../dom.js").Child[]} entries */
export function showProblems(entries) {
  byId("problems-panel").hidden = !entries.some(Boolean);
  setChildren(byId("problems"), entries);
}

/** @param {Place} place @param {Actions} actions */
const jumpLink = (place, { jumpTo }) =>
  jumpTo && (place.line || place.pointer)
    ? link(place.line ? `line ${place.line}` : "Show in editor", () => jumpTo(place))
    : undefined;

/** @param {Item[]} trail @param {Actions} actions */
function trailView(trail, actions) {
  const steps = trail.map((item) => {
    const button = link(shorten(labelOf(item), 36), () => actions.select(item));
    button.title = `${item.op} ${item.outputs.map(shapeText).join(" ")}`;
    return html("li", {}, button);
  });
  const middle = steps.length - 2 * TRAIL_ENDS;
  if (middle > 1) {
    const more = html(
      "li",
      {},
      link(`${middle} more`, () => more.replaceWith(...hidden)),
    );
    const hidden = steps.splice(TRAIL_ENDS, middle, more);
  }
  return html("ol", { class: "trail", "aria-label": "The way back to a size's origin" }, ...steps);
}

/** @param {import("../api.js").Result} result @param {import("../model/network.js").Network} network @param {Actions} actions */
export function showFindings({ errors, warnings = [] }, network, actions) {
  const findings = [...errors, ...warnings];
  const entries = findings.slice(0, MOST_PROBLEMS).map((finding, index) => {
    const item = network.named.get(finding.node);
    const trails = network.trails(finding).filter((trail) => trail.some((step) => step !== item));
    return html(
      "li",
      { class: index < errors.length ? "error" : "warning" },
      html(
        "div",
        { class: "where" },
        item ? link(labelOf(item), () => actions.select(item)) : finding.node,
        html("span", { class: "tag" }, index < errors.length ? finding.code : `warning: ${finding.code}`),
        jumpLink(finding, actions),
      ),
      html("p", { class: "message" }, finding.message),
      finding.hint && html("p", { class: "hint" }, finding.hint),
      ...trails.map((trail) => trailView(trail, actions)),
    );
  });
  const rest = findings.length - entries.length;
  showProblems([...entries, rest > 0 && html("li", {}, `And ${rest} more: search the table for "error".`)]);
}

/** A request that got no result. @param {import("../api.js").Problem} problem @param {() => void} retry @param {Actions} actions */
export function showRefusal(problem, retry, actions) {
  const action = jumpLink(problem, actions) ?? link("Try again", retry);
  const where = html("div", { class: "where" }, html("span", { class: "tag" }, problem.title ?? "Failed"), action);
  showProblems([html("li", { class: "error" }, where, html("p", { class: "message" }, problem.detail))]);
}
