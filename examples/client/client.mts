// A typed client. shaped.d.ts is generated from openapi.yaml, as docs/playground.md shows.
import type { components, operations } from "./shaped.js";

export type Schemas = components["schemas"];
type Query = NonNullable<operations["inferGraph"]["parameters"]["query"]>;

export interface Options {
  bind?: Record<string, number>;
  include?: Query["include"];
}

export class Client {
  constructor(
    private readonly url: string,
    private readonly token?: string,
  ) {}

  /** A model with errors is a result too, with `ok` false. Only a refused request throws. */
  infer(graph: Schemas["GraphRequest"], options: Options = {}): Promise<Schemas["GraphResult"]> {
    return this.post("infer", graph, options);
  }

  block(tree: Schemas["BlockRequest"], options: Options = {}): Promise<Schemas["BlockResult"]> {
    return this.post("block", tree, options);
  }

  private async post<Result>(route: string, model: object, { bind, include }: Options): Promise<Result> {
    const query = new URLSearchParams();
    if (bind)
      query.set(
        "bind",
        Object.entries(bind)
          .map((pair) => pair.join("="))
          .join(","),
      );
    if (include) query.set("include", include.join(","));
    const response = await fetch(`${this.url}/${route}?${query}`, {
      method: "POST",
      headers: this.token ? { Authorization: `Bearer ${this.token}` } : {},
      body: JSON.stringify(model),
    });
    if (response.ok || response.status === 422) return (await response.json()) as Result;
    const problem = (await response.json()) as Schemas["Problem"];
    throw new Error(`${problem.status}: ${problem.detail}`);
  }
}
