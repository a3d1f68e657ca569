import "./shell.css";
import { type ReactNode, useLayoutEffect } from "react";
import { MeContext } from "../client/me.ts";
import { ProjectsContext } from "../client/projects.ts";
import { isRefusedToken, useApi } from "../client/queries.ts";
import { token } from "../client/token.ts";
import { Loaded } from "../design/loaded.tsx";
import { toast } from "../design/toast.tsx";
import { lastBatchSearch } from "../state/batch-search.ts";
import { Frame } from "./frame.tsx";
import { theme } from "./preferences.tsx";
import { SignIn } from "./sign-in.tsx";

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
  return secret === null ? <SignIn /> : <SignedIn key={secret} />;
}

function SignedIn(): ReactNode {
  const query = useApi("GET /v1/me");
  const projects = useApi("GET /v1/projects", { query: { limit: 1000 } }).data?.items;
  const { data: me, error } = query;
  if (error && isRefusedToken(error)) return <SignIn refusal={error.message} />;
  if (!me)
    return (
      <main className="sign-in">
        <Loaded query={query}>{() => null}</Loaded>
      </main>
    );
  if (!me.rights.includes("read"))
    return <SignIn refusal={`Token "${me.name}" may not read, which the console needs.`} />;
  return (
    <MeContext value={me}>
      <ProjectsContext value={projects}>
        <Frame />
      </ProjectsContext>
    </MeContext>
  );
}
