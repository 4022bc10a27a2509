import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Call = { tool: string; input: unknown; id?: string };
/** An answer, a tool call, or several calls in one reply. */
type Turn = string | Call | Call[];
type Request = Parameters<MockLanguageModelV4["doGenerate"]>[0];

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};
const stopped = { finishReason: { unified: "stop", raw: "stop" }, usage } as const;
const called = { finishReason: { unified: "tool-calls", raw: "tool_use" }, usage } as const;

/** The AI SDK's offline model, which Mastra takes too. It gives these turns, in order. */
export function scripted(...turns: Turn[]) {
  return answering(() => {
    const turn = turns.shift();
    if (turn === undefined) throw new Error("The script has ended.");
    return turn;
  });
}

/** The same model, which asks `next` for each turn. */
export function answering(next: (request: Request) => Turn) {
  const partsOf = (calls: Call | Call[]) =>
    [calls].flat().map(({ tool, input, id = crypto.randomUUID() }) => {
      return { type: "tool-call", toolCallId: id, toolName: tool, input: JSON.stringify(input) } as const;
    });
  return new MockLanguageModelV4({
    async doGenerate(request) {
      const turn = next(request);
      if (typeof turn === "string") return { content: [{ type: "text", text: turn }], ...stopped, warnings: [] };
      return { content: partsOf(turn), ...called, warnings: [] };
    },
    async doStream(request) {
      const turn = next(request);
      const chunks =
        typeof turn === "string"
          ? ([
              { type: "text-start", id: "text" },
              { type: "text-delta", id: "text", delta: turn },
              { type: "text-end", id: "text" },
              { type: "finish", ...stopped },
            ] as const)
          : [...partsOf(turn), { type: "finish", ...called } as const];
      return { stream: simulateReadableStream({ chunks: [...chunks] }) };
    },
  });
}
