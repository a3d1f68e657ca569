import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { Facets } from "../client/types.ts";
import { moveFocus } from "../design/popover.tsx";
import { figure } from "../design/words.ts";
import { useAddress } from "../state/address.ts";
import { type Folder, folderTrees } from "./folders.ts";

export function FolderTree({ folders }: Pick<Facets, "folders">): ReactNode {
  const { get, set } = useAddress();
  const trees = useMemo(() => folderTrees(folders), [folders]);
  return (
    <nav className="panel folders" aria-label="Folders" onKeyDown={moveFocus}>
      <button
        type="button"
        className="option"
        aria-current={!get("project") && !get("folder")}
        onClick={() => set({ project: null, folder: null })}
      >
        All tasks <small className="end">{figure(trees.reduce((sum, { count }) => sum + count, 0))}</small>
      </button>
      <Branches folders={trees} />
    </nav>
  );
}

function Branches({ folders }: { folders: Folder[] }): ReactNode {
  return (
    <ul>
      {folders.map((folder) => (
        <Branch key={folder.name} folder={folder} />
      ))}
    </ul>
  );
}

function Branch({ folder: { project, path, name, count, children } }: { folder: Folder }): ReactNode {
  const { get, set } = useAddress();
  const chosen = get("folder") ?? "";
  const [isOpen, setOpen] = useState(path === "" || chosen.startsWith(`${path}/`));
  return (
    <li>
      <div className="branch">
        {children.size > 0 && (
          <button
            type="button"
            className="plain icon"
            aria-label={`Folders in ${name}`}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            {isOpen ? <ChevronDown /> : <ChevronRight />}
          </button>
        )}
        <button
          type="button"
          className="option"
          title={name}
          aria-current={get("project") === project && chosen === path}
          onClick={() => set({ project, folder: path })}
        >
          <span className={path === "" ? "name" : undefined}>{name}</span>
          <small className="end">{figure(count)}</small>
        </button>
      </div>
      {isOpen && children.size > 0 && <Branches folders={[...children.values()]} />}
    </li>
  );
}
