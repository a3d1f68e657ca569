import "./shell.css";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { MeContext } from "../client/me.ts";
import { ProjectsContext } from "../client/projects.ts";
import { isRefusedToken, useApi } from "../client/queries.ts";
import { token } from "../client/token.ts";
import { Loaded } from "../design/loaded.tsx";
import { toast } from "../design/toast.tsx";
import { lastBatchSearch } from "../state/batch-search.ts";
import { Frame } from "./frame.tsx";
import { theme } from "./preferences.tsx";
import { NoGrant, SignIn } from "./sign-in.tsx";

// Nothing of one user's is left for the next.
token.subscribe(() => {
  lastBatchSearch.set(null);
  toast.set(null);
});

export function App(): ReactNode {
  const secret = token.use();
  const chosen = theme.use();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  return <SignedIn key={secret} />;
}

function SignedIn(): ReactNode {
  const query = useApi("GET /v1/me");
  const { data: me, error } = query;
  const enabled = me?.rights.some((right) => right === "read" || right === "run") ?? false;
  const projects = useApi("GET /v1/projects", { query: { limit: 1000 } }, { enabled }).data?.items;
  // The query forgets its error while it asks again, and the form must not lose what is being typed.
  const refusal = useRef<string>(undefined);
  if (error && isRefusedToken(error)) refusal.current = error.message;
  else if (me) refusal.current = undefined;
  // Someone who has only just come was not refused anything.
  if (refusal.current) return <SignIn refusal={me || token.get() !== null ? refusal.current : undefined} />;
  if (!me)
    return (
      <main className="sign-in">
        <Loaded query={query}>{() => null}</Loaded>
      </main>
    );
  if (me.kind === "person" && me.permits.length === 0) return <NoGrant me={me} />;
  if (!enabled) return <SignIn refusal={`Token "${me.name}" may not read, which the console needs.`} />;
  return (
    <MeContext value={me}>
      <ProjectsContext value={projects}>
        <Frame key={me.name} />
      </ProjectsContext>
    </MeContext>
  );
}
