/** Uploading pictures and files for artifacts, and downloading those that were handed over. */

import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";

import { sha256 } from "./artifacts.ts";
import { ArtifactMismatch } from "./errors.ts";
import type { Download, Transport } from "./transport.ts";
import type { Artifact, CallOptions, WriteOptions } from "./types.ts";

const MOST_BYTES = 10 * 1024 * 1024;

/** An uploaded file. An artifact names it with `file: ref`. */
export interface UploadedFile {
  id: string;
  ref: string;
  url: string;
  name: string;
  type: string;
  size: number;
  sha256: string;
  /** Whether personal data in it was masked. `sha256` is that of the bytes that were sent. */
  masked?: boolean;
}

/** A file's path, or its bytes. */
export type FileSource = string | Uint8Array | Blob;

export interface UploadOptions extends WriteOptions {
  /** By default, the file's own name. */
  name?: string;
  /** Its media type. By default the server finds it from the bytes or the name. */
  type?: string;
}

export interface AttachOptions extends WriteOptions, Pick<Artifact, "type" | "summary"> {
  /** The artifact's path. By default, the file's name. */
  path?: string;
}

export async function upload(transport: Transport, source: FileSource, options: UploadOptions): Promise<UploadedFile> {
  const ownName = typeof source === "string" ? basename(source) : source instanceof File ? source.name : undefined;
  const { name = ownName, type = source instanceof Blob ? source.type : "", ...rest } = options;
  const data = await bytesOf(source);
  const request = { ...rest, query: { name }, file: new Blob([data], { type: type || "application/octet-stream" }) };
  const { body: file } = await transport.request<UploadedFile>("POST", "/files", request);
  if (file.sha256 !== sha256(data)) throw new ArtifactMismatch([`${file.name} was changed on its way to Handrail.`]);
  return file;
}

export async function attach(transport: Transport, source: FileSource, options: AttachOptions): Promise<Artifact> {
  const { path, type, summary, ...rest } = options;
  // An artifact's `type` may be a plain word, such as `chart`.
  const file = await upload(transport, source, { ...rest, name: path, type: type?.includes("/") ? type : undefined });
  const details = { ...(type && { type }), ...(summary && { summary }) };
  return { path: path ?? file.name, ...details, file: file.ref, sha256: file.sha256 };
}

export async function download(
  transport: Transport,
  file: Artifact | UploadedFile | string,
  options: CallOptions,
): Promise<Uint8Array> {
  const item: Partial<Artifact & UploadedFile> = typeof file === "string" ? { file } : file;
  const reference = item.file ?? item.ref ?? item.url ?? "";
  const name = item.path ?? item.name ?? reference;
  // Only the id is used. Another agent chose the address, and the key must go to no other server.
  const id = /\bhrf_\w+/.exec(reference)?.[0];
  if (!id) throw new TypeError(`“${name}” does not name a file that was uploaded to Handrail.`);
  const { body } = await transport.request<Download>("GET", `/files/${id}`, { ...options, isDownload: true });
  const wanted = item.sha256 || body.etag.replace(/^W\/|"/g, "");
  if (sha256(body.data) !== wanted.toLowerCase().replace(/^sha256:/, "")) {
    const what = wanted ? "does not have the SHA-256 that it came with" : "came with no SHA-256 to check";
    throw new ArtifactMismatch([`${name} ${what}.`]);
  }
  return body.data;
}

async function bytesOf(source: FileSource): Promise<Uint8Array<ArrayBuffer>> {
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  // `end` is inclusive, and one byte over is enough for the server to refuse the file.
  return new Uint8Array(typeof source === "string" ? await buffer(createReadStream(source, { end: MOST_BYTES })) : source);
}
