import type { Catalog } from "../../rules/catalog/catalog.ts";
import type { Queryable } from "../../store/columns.ts";
import { type ChannelTrouble, channelTroubles } from "../../store/notices.ts";

/** The channels whose notices do not arrive. With `taskIds`, only as far as those tasks use them. */
export async function troubledChannels(
  sql: Queryable,
  catalog: Catalog,
  taskIds?: number[],
): Promise<ChannelTrouble[]> {
  const tasks = taskIds?.flatMap((id) => catalog.tasks.get(id) ?? []);
  const isInUse = ({ project, channel }: ChannelTrouble): boolean =>
    tasks
      ? tasks.some((task) => task.project === project && task.spec.notify.some((each) => each.channel === channel))
      : (catalog.projects.get(project)?.deployment.channels.some(({ name }) => name === channel) ?? false);
  return (await channelTroubles(sql, taskIds))
    .map((trouble) => (isInUse(trouble) ? trouble : { ...trouble, refused: [] }))
    .filter(({ unsent, refused }) => unsent > 0 || refused.length > 0);
}
