/** Handrail for the Vercel AI SDK. */

export { finishTask } from "./adapters/ending.ts";
export { movedOn, resumed, waitingFor } from "./ai-sdk/pausing.ts";
export { type Receiver, briefed } from "./ai-sdk/receivers.ts";
export { type Options, type Settings, withHandrail } from "./ai-sdk/settings.ts";
