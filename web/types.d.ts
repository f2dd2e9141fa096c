// What the console reads of the API's answers. ../openapi.json describes them in full.

type Child = Node | string | number | null | undefined | false | Child[];
type Query = Record<string, string>;
type Page = (query: Query, caller: Caller, memory: Memory) => Promise<Child>;
type Tables = Record<string, Record<string, number>>;

interface Route {
  name: string;
  title: string;
  show: Page;
  icon?: string;
  under?: string; // the page whose place in the menu it shares
  isStill?: boolean; // it is read once, and never refreshed
}

// What a page keeps between its refreshes.
interface Memory {
  receipt?: { version: string; answer: Promise<Receipt> };
}

interface Subject {
  entity_type: string;
  entity_id: string;
  tenant_id?: string;
}

interface Pause {
  paused: boolean;
  paused_at: string | null;
  paused_by: string;
  reason: string;
  version: string;
}

interface Drift {
  differences: string[];
  stopped: Record<string, string>;
  guards_off: boolean;
  mends_itself: boolean;
  advice: string;
}

interface ExportRemarks {
  services: Record<string, string[]>;
  targets: string[];
  warnings: string[];
}

interface Preview {
  entities: number;
  ids: string[];
  not_found: string[];
  grace_seconds: number;
  redacted_columns: string[];
  targets: { name: string; deletes_files: boolean }[];
  tables: Tables;
  warnings: string[];
  hides: boolean;
  hiding: string;
  at_request: string[];
  archives: string[];
  services: string[];
  already_deleted: (Subject & { pending: boolean; purge_at: string | null })[];
  version: string;
}

interface Caller {
  operator: string;
  access: "read" | "write";
  service: string;
  entities: { name: string; owned: boolean }[];
}

interface Deletion extends Subject {
  delete_event_id: string;
  request_id: string;
  source: string;
  status: string;
  operator_id: string;
  reason: string;
  origin: string;
  deleted_at: string;
  purge_at: string;
}

interface Wait {
  for: string;
  since: string;
}

interface Signal {
  name: string;
  policy: string | null;
  title: string;
  value: number | null;
  limit: number | null;
  alert: boolean;
  note: string;
}

interface Status {
  paused: boolean;
  agent: string | null;
  deletions: Record<string, number>;
  requests: { new: number; rejected: number };
  rejected: (Subject & { id: number; error: string })[];
  holds: number;
  unsent: number;
  alerts: string[];
  signals: Signal[];
  unfinished: { deletion: Deletion; waiting: Wait }[];
  services: Record<string, { entity_types: string[]; unanswered: number; since: string | null }>;
}

interface Samples {
  now: string;
  step_seconds: number;
  series: Record<string, [number, number][]>;
}

interface Standing extends Subject {
  state: string;
  has_row: boolean;
  held: boolean;
  holds: Hold[];
  hidden: boolean | null;
  hiding: string;
  goes_with: Deletion[];
  version: string;
  holds_version: string;
  waiting: Wait | null;
  deletion: Deletion | null;
}

interface Step {
  at: string | null;
  service: string;
  step: string;
  detail: string;
}

interface Receipt extends Subject {
  error?: { message: string; hint: string };
  verified: boolean;
  verified_at: string;
  archives: string[];
  kept: string[];
  not_checked: string[];
  tables: Tables;
  services: Record<string, { tables: Tables }>;
  targets: Record<string, Delivered>;
  checked: { lines: string[] };
}

interface Delivered {
  marked?: number;
  purged?: number;
  unread?: number;
  discarded?: number;
  files?: { deleted: number; not_found: number; kept: number };
}

interface Hold extends Subject {
  hold_id: string | null;
  origin: string | null;
  root: string | null;
  operator_id: string;
  reason: string;
  created_at: string;
}

interface SharedHold extends Hold {
  confirmed_by: string[];
  waiting_for: string[];
}

interface Policy {
  name: string;
  table: string;
  older_than_seconds: number | null;
  before: string | null;
  keep_newest: number | null;
  where: string | null;
  every_seconds: number | null;
  times: string[];
  redacted_columns: string[];
  fault: string;
  runs: Run[];
}

interface Run {
  began_at: string;
  seconds: number;
  complete: boolean;
  blocked: number;
  tables: Tables;
  fault: string;
  notes: string[];
}

interface Task {
  id: number;
  link: string;
  action: string;
  status: string;
  rows: number;
  parents: number;
  samples: { key: string; rows: number }[];
  created_at: string;
  changed_at: string;
  operator_id: string;
  reason: string;
  tables: Tables;
  note: string;
  version: string;
}

interface Scan {
  link: string;
  finished_at: string | null;
  found: number;
  observed: number;
  cleared: number;
  cleaned_since: number;
  unanswered: number;
  fault: string;
  caution: string;
}

interface DeadLetter {
  id: number;
  place: string;
  cause: string;
  created_at: string;
  payload: string;
  version: string;
}

interface AuditEntry extends Subject {
  id: number;
  created_at: string;
  action: string;
  operator_id: string;
  reason: string;
  detail: string;
}

interface Graph {
  service: string;
  tables: Record<string, { rows: number | null; exact: boolean; entity: string | null }>;
  links: {
    from: string;
    columns: string[];
    to?: string;
    entity?: string;
    when: string | null;
    on_delete: string;
  }[];
  lineage: Record<string, { owners: string[]; subscribers: Record<string, unknown> }>;
  warnings: string[];
}
