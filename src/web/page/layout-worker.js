// Runs dagre off the main thread, so that typing never waits for a layout.
Object.assign(self, { window: self }); // its bundle expects a page
importScripts("lib/dagre.js");

onmessage = (/** @type {MessageEvent<import("./layout.js").Plan>} */ { data: { boxes, frames, links } }) => {
  const graph = new dagre.graphlib.Graph({ multigraph: true, compound: true });
  graph.setGraph({ nodesep: 24, edgesep: 16, ranksep: frames.length > 0 ? 36 : 30, marginx: 24, marginy: 20 });
  frames.forEach((frame, index) => graph.setNode(`frame ${index}`, frame));
  boxes.forEach((box, index) => graph.setNode(`${index}`, box));
  frames.forEach(({ frame }, index) => frame === undefined || graph.setParent(`frame ${index}`, `frame ${frame}`));
  boxes.forEach(({ frame }, index) => frame === undefined || graph.setParent(`${index}`, `frame ${frame}`));
  links.forEach((link, index) =>
    graph.setEdge(`${link.from}`, `${link.to}`, Object.assign(link, { labelpos: "c" }), `${index}`),
  );
  dagre.layout(graph);
  const { width, height } = graph.graph();
  postMessage({ width, height, boxes, frames, links });
};
