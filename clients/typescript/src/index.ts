export { type ArtifactOptions, artifact, checksum, sha256, verifyArtifacts } from "./artifacts.ts";
export type { BatchResult } from "./batches.ts";
export { Handrail } from "./client.ts";
export { withComments } from "./comments.ts";
export {
  ArtifactMismatch,
  DidNotHappen,
  Expired,
  HandrailError,
  InDoubt,
  Incomplete,
  NotApproved,
  NotConfigured,
  Paused,
  Refused,
  Rejected,
  StillPending,
  Superseded,
  Unreachable,
  Withdrawn,
} from "./errors.ts";
export type { AttachOptions, FileSource, UploadOptions, UploadedFile } from "./files.ts";
export type * from "./options.ts";
export type * from "./types.ts";
