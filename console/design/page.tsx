import { Fragment, type ReactNode, useId } from "react";
import { Link } from "wouter";
import { useAddress } from "../state/address.ts";

interface PageProps {
  title: string;
  /** The pages above it, each as its name and its path. */
  trail?: [string, string][];
  badges?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail, badges, about, actions, children }: PageProps): ReactNode {
  return (
    <>
      <title>{`${title} · Tidegate`}</title>
      <header className="page-head">
        <div>
          {trail && (
            <nav className="trail" aria-label="Breadcrumb">
              {trail.map(([name, path]) => (
                <Link key={path} href={path}>
                  {name}
                </Link>
              ))}
            </nav>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badges}
          </div>
          {about && <p className="muted">{about}</p>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </>
  );
}

interface PanelProps {
  title: string;
  badge?: ReactNode;
  tools?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, badge, tools, children }: PanelProps): ReactNode {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {badge}
        <div className="row end">{tools}</div>
      </header>
      {children}
    </section>
  );
}

/** Facts that are empty are left out. */
export function Facts({ of, across = false }: { of: Record<string, ReactNode>; across?: boolean }): ReactNode {
  const facts = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl className={across ? "facts across" : "facts"}>
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Shows the one that the address names. Each is a link, so it can be opened in a tab of the browser's. */
export function Tabs({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const { search, get } = useAddress();
  const slug = (name: string): string => name.toLowerCase().replaceAll(" ", "-");
  const names = Object.keys(of).filter((name) => of[name]);
  const current = names.find((name) => slug(name) === get("tab")) ?? (names[0] as string);
  const href = (name: string): string =>
    `${location.pathname}?${new URLSearchParams([...[...search].filter(([key]) => key === "period"), ["tab", slug(name)]])}`;
  return (
    <>
      <nav className="tabs" aria-label="Sections">
        {names.map((name) => (
          <Link key={name} href={href(name)} aria-current={name === current ? "page" : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      <Fragment key={current}>{of[current]}</Fragment>
    </>
  );
}

export function Json({ value }: { value: unknown }): ReactNode {
  return <Code text={JSON.stringify(value, null, 2)} />;
}

const MAX_CHARACTERS = 100_000;

export function Code({ text }: { text: string }): ReactNode {
  return (
    <pre className="code">
      {text.slice(0, MAX_CHARACTERS)}
      {text.length > MAX_CHARACTERS && <em className="muted">{"\n"}… The rest is too long to show.</em>}
    </pre>
  );
}
