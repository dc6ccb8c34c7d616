import { tryInstall } from "../support/try-install.js";

export default ({ tarball, folder }) => tryInstall(tarball, folder);
