#!/bin/sh
# make_registry_secrets.sh HOST GROUP FOLDER. Creates FOLDER atomically, with the registry's certificate and password.
set -eu
umask 027
rm -rf "$3.new"
mkdir -p "$3.new/trust"
cd "$3.new"
openssl req -x509 -newkey rsa:3072 -nodes -days 3650 -subj /CN=registry -addext "subjectAltName=DNS:$1" \
    -keyout key.pem -out trust/certificate.pem
openssl rand -hex 24 > password
htpasswd -B -c -i htpasswd mirror < password
chgrp -R "$2" .
chmod 640 key.pem
chmod 600 password
mv "$3.new" "$3"
