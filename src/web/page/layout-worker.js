// Runs dagre off the main thread, so that typing never waits for a layout.
Object.assign(self, { window: self }); // its bundle expects a page
importScripts("lib/dagre.js");

onmessage = (/** @type {MessageEvent<import("./layout.js").Plan>} */ { data: { boxes, links } }) => {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 24, edgesep: 16, ranksep: 30, marginx: 24, marginy: 20 });
  boxes.forEach((box, index) => graph.setNode(`${index}`, box));
  links.forEach((link, index) =>
    graph.setEdge(`${link.from}`, `${link.to}`, Object.assign(link, { labelpos: "c" }), `${index}`),
  );
  dagre.layout(graph);
  const { width, height } = graph.graph();
  postMessage({ width, height, boxes, links });
};
