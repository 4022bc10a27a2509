/** Handrail for Mastra. */

export { finishTask } from "./adapters/ending.ts";
export type { Options } from "./mastra/calls.ts";
export { type DelegationOptions, handrailDelegation } from "./mastra/delegation.ts";
export { type SignoffOptions, signoffStep } from "./mastra/signoff.ts";
export { type ToolsOptions, type Waiting, handrailTools, withHandrail } from "./mastra/tools.ts";
