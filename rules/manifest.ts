// What declarations compile to. `manifest/schema.ts` describes it; this file gives its parts their names as types, and
// imports only types from there, so that workflows do not bundle zod.
import type { z } from "zod";
import type * as schema from "./manifest/schema.ts";

export { type Json, type JsonObject, MANIFEST_FORMAT, NOTICE_KINDS, PRIORITIES } from "./manifest/constants.ts";

export interface Manifest extends z.output<typeof schema.manifestSchema> {}
export interface CalendarSpec extends z.output<typeof schema.calendar> {}
export interface ScheduleSpec extends z.output<typeof schema.schedule> {}
/** An event, as it is deployed. */
export interface EventSpec extends z.output<typeof schema.event> {}
export interface DimensionSpec extends z.output<typeof schema.dimension> {}
/** Where notices go. */
export interface ChannelSpec extends z.output<typeof schema.channel> {}
export interface TaskSpec extends z.output<typeof schema.task> {}
export interface NodeSpec extends z.output<typeof schema.node> {}
export interface CodeSpec extends z.output<typeof schema.code> {}
export interface PlanSpec extends z.output<typeof schema.plan> {}
export interface GroupSpec extends z.output<typeof schema.group> {}
/** Only groups and tasks that have `on` or `after` have a trigger. */
export interface TriggerSpec extends z.output<typeof schema.trigger> {}
/** A task or an event, in this project or another. */
export interface Reference extends z.output<typeof schema.reference> {}

export type Recurrence = ScheduleSpec["recurrence"];
export type MonthDay = Extract<Recurrence, { every: "month" }>["on"][number];
/** The kind of key that a period has: a minute, an hour or a day. */
export type Grain = NonNullable<EventSpec["cycle"]>;

export type Mode = TaskSpec["mode"];
export type Priority = TaskSpec["priority"];
export type LogLevel = TaskSpec["logLevel"];
export type DeadlineSpec = NonNullable<TaskSpec["deadline"]>;
export type NoticeKind = TaskSpec["notify"][number]["on"][number];

export type RetrySpec = NodeSpec["retry"];
export type EdgeSpec = NodeSpec["after"][number];
export type Outcome = EdgeSpec["on"];

export type InputSpec = TriggerSpec["after"][number];
export type WindowSpec = NonNullable<InputSpec["window"]>;
export type Unit = Extract<WindowSpec["unit"], string>;
