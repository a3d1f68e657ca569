export const LIMITS = {
  nameLength: 60,
  descriptionLength: 300,
  tasks: 100_000,
  nodesInTask: 10_000,
  inputsInTrigger: 10_000,
  schedulesInTrigger: 100,
  tags: 50,
  dimensionsInTask: 3,
  memberLength: 200,
  /** Over all the tasks and events of a project, with those of members that have departed. */
  partitions: 250_000,
  members: 100_000,
  durationDays: 3660,
  attempts: 1000,
  /** Node.js itself needs half of this. */
  minMemoryMiB: 128,
  maxMemoryMiB: 1_048_576,
  poolSlots: 100_000,
  calendarDates: 50_000,
  /** How far a window may reach from its period, either way. */
  windowReach: { minute: 44_640, hour: 8784, day: 3660, week: 530, month: 120, year: 10 },
} as const;
