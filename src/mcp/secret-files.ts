// Files that usually hold secrets. Redaction cannot be relied on for these: a secret in one often has no shape and no name.

import { sep } from "node:path";

/** Folders in which tools keep their keys. */
const KEY_FOLDERS = /\/\.(?:ssh|gnupg|aws|azure|kube|password-store|config\/gcloud)\//;

const KEY_FILES = [
  // Environments: .env.local, .env-prod, .envrc, prod.env, and Cloudflare's .dev.vars.
  /\/\.(?:env|envrc|flaskenv|renviron|dev\.vars)(?![a-z])[^/]*$|\.env(?:\.(?:local|dev|prod|stag|test)[a-z]*)?$/,
  // Keys and key stores.
  /\/(?:id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|ssh_host_\w+_key)$/,
  /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn)$/,
  // Logins.
  /\/[._](?:netrc|npmrc|pypirc|pgpass|my\.cnf|git-credentials|dockercfg|s3cfg|boto|vault-token|terraformrc)$/,
  /\/(?:\.docker\/config\.json|\.git\/config|gh\/hosts\.yml|auth\.json|local\.settings\.json|wp-config\.php)$/,
  /[/.](?:htpasswd|kubeconfig(?:\.ya?ml)?|tfvars(?:\.json)?|tfstate)$/,
  /(?:service[-_]?account|client_secret|firebase-adminsdk)[^/]{0,255}\.json$/,
  // Whatever was typed at a prompt.
  /\/\.\w+_history$/,
];

/** A project's own names for them, such as secrets.yaml, db-password.txt, or any file in secrets/ or .envs/. */
const NAMED_AS_SECRET =
  /(?:^|[/._-])(?:secrets?|credentials?|passwords?|api[-_]?keys?)(?:\.[^/]*)?$|(?:^|\/)(?:\.?(?:secrets?|credentials)|\.envs?(?:\.d)?)\/|(?:^|[/.])token(?:\.txt|\.json)?$/;

/** Code and manuals are often named for secrets because they deal with them. */
const SOURCE =
  /\.(?:[cm]?[jt]sx?|pyi?|rb|go|rs|java|kt|scala|swift|[ch]|cc|[ch]pp|cs|php|exs?|dart|lua|tf|sql|vue|svelte|html|s?css|mdx?|rst)$/;

/** It is committed in place of the real file, with the values left out. */
const TEMPLATE = /[._-](?:example|sample|template|dist)(?:\.\w+)?$/;

/** What an editor or a file manager adds to the name of a copy. */
const COPY = /(?:[.-](?:bak|backup|old|orig|save|tmp|txt|\d+)| copy| \(\d+\)|~)$/;

const normalize = (path: string): string => path.toLowerCase().replaceAll(sep, "/");

/**
 * `path` is relative to `root`. Words such as "secrets" in the root's own path are ignored, because the user chose it.
 */
export function holdsSecrets(root: string, path: string): boolean {
  const inRoot = normalize(path);
  const whole = `${normalize(root)}/${inRoot}`;
  if (KEY_FOLDERS.test(whole)) return true;
  if (TEMPLATE.test(inRoot)) return false;
  if (KEY_FILES.some((name) => name.test(whole) || name.test(whole.replace(COPY, "")))) return true;
  return NAMED_AS_SECRET.test(inRoot) && !SOURCE.test(inRoot);
}
