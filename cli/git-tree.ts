import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { Refusal } from "../rules/refusal.ts";

/**
 * Calls `use` with where `directory` is in a temporary copy of its repository at `ref`. The whole tree is copied, since
 * a project may import from beside its folder. It goes through an index of its own, so the user's is left alone.
 */
export async function withTreeAt<Result>(
  directory: string,
  ref: string,
  use: (copy: string) => Promise<Result>,
): Promise<Result> {
  const options = { cwd: directory, reject: false };
  const repository = await execa("git", ["rev-parse", "--show-toplevel", "--show-prefix"], options);
  if (repository.code === "ENOENT") throw new Refusal("unavailable", "git is not installed.", { fix: "Install it." });
  if (repository.failed) {
    throw new Refusal("not-found", `${directory} is not in a git repository that can be read: ${repository.stderr}`, {
      fix: "Run `git init` and commit, or compare with what is deployed by `tidegate deploy --dry-run`.",
    });
  }
  const commit = await execa("git", ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`], options);
  if (commit.failed) {
    throw new Refusal("not-found", `git knows no commit "${ref}".`, {
      fix: "Name a branch, a tag or a commit. In a shallow clone, fetch it first.",
    });
  }
  const [top, prefix = ""] = repository.stdout.split("\n");
  const scratch = await mkdtemp(join(tmpdir(), "tidegate-diff-"));
  try {
    const git = execa({ cwd: top, env: { GIT_INDEX_FILE: join(scratch, "index"), GIT_LFS_SKIP_SMUDGE: "1" } });
    await git("git", ["-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", commit.stdout]);
    await git("git", ["checkout-index", "--all", `--prefix=${join(scratch, "tree")}/`]);
    return await use(join(scratch, "tree", prefix));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
