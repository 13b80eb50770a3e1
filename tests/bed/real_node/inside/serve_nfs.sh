#!/bin/sh
# Serves a folder as the root of NFSv4, as the image that it stands in for does: serve_nfs.sh FOLDER
set -eu
mkdir -p /var/run/ganesha /var/lib/nfs/ganesha
cat > /etc/ganesha.conf << END
NFS_CORE_PARAM {
    Protocols = 4; Bind_addr = 0.0.0.0; Enable_UDP = false; Enable_NLM = false; Enable_RQUOTA = false;
}
NFSV4 { Graceless = true; Only_Numeric_Owners = true; UseGetpwnam = true; DomainName = lab; }
NFS_KRB5 { Active_krb5 = false; }
EXPORT {
    Export_Id = 1; Path = "$1"; Pseudo = /; Protocols = 4;
    Access_Type = RW; Squash = No_Root_Squash; SecType = sys;
    FSAL { Name = VFS; }
}
END
exec ganesha.nfsd -F -L STDOUT -f /etc/ganesha.conf
