/* Stands in for mount.nfs where the kernel has no NFS client: FUSE over libnfs, with NFS 4.0.
 *
 * Usage: mount.nfs SERVER:/PATH FOLDER. Mount options are ignored, and every request is root's.
 * It has no links, owners or times to set, and libnfs cannot change the mode of a folder.
 */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fuse3/fuse.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include <nfsc/libnfs.h>

enum { MOUNT_FAILED = 32, TIMEOUT_MS = 5000, HALF_A_LEASE_S = 30 };

typedef struct fuse_file_info file_info;

static const char *server, *export;
static struct nfs_context *nfs;
static time_t connected_at;
static int open_files;

static int connect_anew(void) {
    struct nfs_context *fresh = nfs_init_context();
    nfs_set_version(fresh, 4);
    nfs_set_timeout(fresh, TIMEOUT_MS);
    nfs_set_dircache(fresh, 0);
    /* Else the kubelet could never unmount a share whose server has gone. */
    nfs_set_autoreconnect(fresh, 0);
    if (nfs_mount(fresh, server, export) != 0) {
        fprintf(stderr, "mount.nfs: %s:%s: %s\n", server, export, nfs_get_error(fresh));
        nfs_destroy_context(fresh);
        return -1;
    }
    if (nfs)
        nfs_destroy_context(nfs);
    nfs = fresh;
    connected_at = time(NULL);
    return 0;
}

/* libnfs never renews its lease, so take a new one while no open file depends on the old. */
static struct nfs_context *share(void) {
    if (open_files == 0 && time(NULL) - connected_at > HALF_A_LEASE_S)
        connect_anew();
    return nfs;
}

static struct nfsfh *handle(file_info *file) { return (struct nfsfh *)file->fh; }

static int on_getattr(const char *path, struct stat *out, file_info *file) {
    struct nfs_stat_64 found;
    int status = nfs_lstat64(share(), path, &found);
    /* The kubelet unmounts a broken share only if it fails with one of a few errors. */
    if (status < 0)
        return strcmp(path, "/") == 0 ? -EIO : status;
    *out = (struct stat){
        .st_mode = found.nfs_mode,
        .st_nlink = found.nfs_nlink,
        .st_uid = found.nfs_uid,
        .st_gid = found.nfs_gid,
        .st_size = found.nfs_size,
        .st_blocks = found.nfs_used / 512,
        .st_atim = {found.nfs_atime, found.nfs_atime_nsec},
        .st_mtim = {found.nfs_mtime, found.nfs_mtime_nsec},
        .st_ctim = {found.nfs_ctime, found.nfs_ctime_nsec},
    };
    return 0;
}

static int on_readdir(const char *path, void *out, fuse_fill_dir_t add, off_t offset,
                      file_info *file, enum fuse_readdir_flags flags) {
    struct nfsdir *folder;
    int status = nfs_opendir(share(), path, &folder);
    if (status < 0)
        return status;
    for (struct nfsdirent *entry; (entry = nfs_readdir(nfs, folder));)
        add(out, entry->name, NULL, 0, 0);
    nfs_closedir(nfs, folder);
    return 0;
}

static int on_open(const char *path, file_info *file) {
    int flags = file->flags & (O_ACCMODE | O_TRUNC);
    int status = nfs_open(share(), path, flags, (struct nfsfh **)&file->fh);
    open_files += status == 0;
    return status;
}

static int on_create(const char *path, mode_t mode, file_info *file) {
    int status = nfs_create(share(), path, O_RDWR, mode & ALLPERMS, (struct nfsfh **)&file->fh);
    if (status < 0)
        return status;
    open_files++;
    /* The mode that libnfs was given does not reach the new file. */
    return nfs_fchmod(nfs, handle(file), mode & ALLPERMS);
}

static int on_release(const char *path, file_info *file) {
    open_files--;
    return nfs_close(nfs, handle(file));
}

static int on_read(const char *path, char *out, size_t size, off_t offset, file_info *file) {
    return nfs_pread(nfs, handle(file), offset, size, out);
}

static int on_write(const char *path, const char *in, size_t size, off_t offset, file_info *file) {
    return nfs_pwrite(nfs, handle(file), offset, size, in);
}

static int on_truncate(const char *path, off_t size, file_info *file) {
    return nfs_truncate(share(), path, size);
}

static int on_chmod(const char *path, mode_t mode, file_info *file) {
    return nfs_chmod(share(), path, mode & ALLPERMS);
}

static int on_mkdir(const char *path, mode_t mode) {
    return nfs_mkdir2(share(), path, mode & ALLPERMS);
}

static int on_rename(const char *from, const char *to, unsigned flags) {
    return flags ? -EINVAL : nfs_rename(share(), from, to);
}

static int on_rmdir(const char *path) { return nfs_rmdir(share(), path); }

static int on_unlink(const char *path) { return nfs_unlink(share(), path); }

static const struct fuse_operations operations = {
    .getattr = on_getattr,
    .readdir = on_readdir,
    .open = on_open,
    .create = on_create,
    .release = on_release,
    .read = on_read,
    .write = on_write,
    .truncate = on_truncate,
    .chmod = on_chmod,
    .mkdir = on_mkdir,
    .rename = on_rename,
    .rmdir = on_rmdir,
    .unlink = on_unlink,
};

int main(int count, char **words) {
    char *colon = count >= 3 ? strstr(words[1], ":/") : NULL;
    if (!colon) {
        fputs("usage: mount.nfs SERVER:/PATH FOLDER\n", stderr);
        return 1;
    }
    server = strndup(words[1], colon - words[1]);
    export = colon + 1;
    if (connect_anew() != 0)
        return MOUNT_FAILED;

    char options[4096];
    snprintf(options, sizeof options, "allow_other,subtype=nfs,fsname=%s", words[1]);
    /* One thread, since a context of libnfs is not safe to share. */
    char *arguments[] = {words[0], "-s", "-o", options, words[2]};
    return fuse_main(sizeof arguments / sizeof *arguments, arguments, &operations, NULL);
}
