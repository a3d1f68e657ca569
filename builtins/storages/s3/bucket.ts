// A client for one bucket, whose failures say what to do.
import { S3 } from "@aws-sdk/client-s3";
import { messageOf, Refusal, type StorageContext } from "../../../extend.ts";
import { parseStorageUrl } from "../remote.ts";

const EXAMPLE = "s3://KEY:SECRET@bucket/folder?region=eu-west-1";
const PARAMETERS = ["region", "endpoint", "sessionToken", "pathStyle"];
const CONNECT_MS = 10_000;
const REQUEST_MS = 60_000;
/** A request is given more time for its body, as much as a very slow line needs. */
const SLOWEST_BYTES_PER_MS = 32;
const CLEAN_UP_MS = 10_000;

const BAD_CREDENTIALS =
  /^(ExpiredToken|InvalidToken|InvalidTokenId|TokenRefreshRequired|InvalidAccessKeyId|SignatureDoesNotMatch|CredentialsProviderError)$/;
const WRONG_REGION = /^(PermanentRedirect|AuthorizationHeaderMalformed|IllegalLocationConstraintException)$/;

export type Request<Result> = (
  client: S3,
  object: { Bucket: string; Key: string },
  options: { abortSignal: AbortSignal },
) => Promise<Result>;

/** Not named `Bucket`: in a class with private members, TypeScript 7.1 rewrites a key that has the class's name. */
export class BucketClient {
  /** `s3://bucket/` */
  readonly root: string;
  /** Where relative paths start. It is empty, or ends in a slash. */
  readonly folder: string;
  readonly #name: string;
  readonly #variable: string;
  readonly #client: S3;
  readonly #signal: AbortSignal;
  readonly #underWay = new Set<AbortController>();
  #isClosed = false;
  readonly #stop = (): void => {
    for (const request of this.#underWay) request.abort();
  };

  constructor(variable: string, { secret, signal }: StorageContext) {
    const { user, password, host, port, path, query } = parseStorageUrl(
      secret(variable),
      variable,
      EXAMPLE,
      PARAMETERS,
    );
    const { endpoint, region = endpoint && "us-east-1", sessionToken, pathStyle } = query;
    const refuse = (fault: string, fix: string): Refusal =>
      new Refusal("invalid", `The URL in ${variable} ${fault}.`, { fix });
    if (port) throw refuse("has a port after its bucket", "Name the server in ?endpoint=https://host:9000.");
    if (!user !== !password || (sessionToken && !user))
      throw refuse("lacks its key or its secret", `Write it as ${EXAMPLE}.`);
    if (endpoint !== undefined && !/^https?:\/\/./.test(endpoint)) {
      throw refuse("has an endpoint that is not a URL", "Start it with https:// or http://.");
    }
    this.root = `s3://${host}/`;
    this.folder = path.replace(/^\/+|\/+$/g, "").replace(/.$/, "$&/");
    this.#name = host;
    this.#variable = variable;
    this.#signal = signal;
    this.#client = new S3({
      endpoint,
      region,
      forcePathStyle: pathStyle === undefined ? endpoint !== undefined : pathStyle !== "false",
      credentials: user ? { accessKeyId: user, secretAccessKey: password, sessionToken } : undefined,
      // Many compatible servers refuse the newer checksums. The signature covers each body that is sent.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      requestHandler: { connectionTimeout: CONNECT_MS },
    });
    signal.addEventListener("abort", this.#stop);
  }

  /** `bytes` is the size of the body, in either direction. The SDK's error is the `cause` of what this throws. */
  async send<Result>(path: string, request: Request<Result>, bytes = 0): Promise<Result> {
    this.#signal.throwIfAborted();
    if (this.#isClosed) throw new Error(`The session for ${path} is closed.`);
    const controller = new AbortController();
    this.#underWay.add(controller);
    try {
      return await this.#timed(path, request, controller, REQUEST_MS + bytes / SLOWEST_BYTES_PER_MS);
    } catch (error) {
      this.#signal.throwIfAborted();
      throw error;
    } finally {
      this.#underWay.delete(controller);
    }
  }

  /** For short requests that must be made even once the node is stopped. */
  sendRegardless<Result>(path: string, request: Request<Result>): Promise<Result> {
    return this.#timed(path, request, new AbortController(), CLEAN_UP_MS);
  }

  close(): void {
    this.#isClosed = true;
    this.#signal.removeEventListener("abort", this.#stop);
    this.#stop();
    this.#client.destroy();
  }

  async #timed<Result>(
    path: string,
    request: Request<Result>,
    controller: AbortController,
    ms: number,
  ): Promise<Result> {
    const timer = setTimeout(() => controller.abort(), ms);
    try {
      const object = { Bucket: this.#name, Key: path.slice(this.root.length) };
      return await request(this.#client, object, { abortSignal: controller.signal });
    } catch (cause) {
      if (cause instanceof Refusal) throw cause;
      const fault = controller.signal.aborted ? new Error(`No answer came in ${Math.round(ms / 1000)} seconds`) : cause;
      throw Object.assign(this.#explain(path, fault as Error), { cause: fault });
    } finally {
      clearTimeout(timer);
    }
  }

  #explain(path: string, error: Error): Refusal {
    const variable = this.#variable;
    const said = `${messageOf(error).replace(/\.$/, "")} (${error.name})`;
    if (BAD_CREDENTIALS.test(error.name)) {
      return new Refusal("unavailable", `The credentials for ${path} are missing, wrong or expired: ${said}.`, {
        fix: `Renew them in ${variable}. Unless a secrets provider gives that, start the worker again.`,
      });
    }
    if (error.name === "NoSuchBucket" || WRONG_REGION.test(error.name)) {
      return new Refusal("not-found", `The bucket of ${path} was not found: ${said}.`, {
        fix: `Check the bucket, region and endpoint in ${variable}.`,
      });
    }
    if (httpStatus(error) === 403) {
      return new Refusal("forbidden", `Access to ${path} was refused: ${said}.`, {
        fix: `Check that the credentials in ${variable} have not expired, and what their policy allows.`,
      });
    }
    return new Refusal("unavailable", `The request for ${path} failed: ${said}.`, {
      fix: `Try again. If it happens each time, check ${variable} and the network.`,
    });
  }
}

function httpStatus(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

/** The status of the answer that made `send` throw, if one came. */
export function statusOf(error: unknown): number | undefined {
  return httpStatus((error as Error | undefined)?.cause);
}

/** Whether a request with `IfMatch` or `IfNoneMatch` found another version than it asked for. */
export function isOtherVersion(error: unknown): boolean {
  const isGone = ((error as Error | undefined)?.cause as Error | undefined)?.name === "NoSuchKey";
  return isGone || statusOf(error) === 412 || statusOf(error) === 409;
}
