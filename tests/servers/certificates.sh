#!/bin/sh
# Makes NAME.pem and NAME.key in the current folder, for the tests of TLS.
set -eu
: >index
cat >ca.conf <<END
[ca]
default_ca = ours
[ours]
database = index
new_certs_dir = .
rand_serial = yes
serial = serial
unique_subject = no
default_md = sha256
policy = any
[any]
commonName = supplied
[authority]
basicConstraints = critical,CA:true
[host]
subjectAltName = DNS:localhost,IP:127.0.0.1
[elsewhere]
subjectAltName = DNS:elsewhere.test
[client]
subjectAltName = DNS:localhost
extendedKeyUsage = clientAuth
END

p256='ec -pkeyopt ec_paramgen_curve:P-256'

# NAME ISSUER SECTION [KEY [START END]]
issue() {
    # Unquoted, to split the key's options.
    openssl req -new -nodes -newkey ${4:-$p256} -subj "/CN=$1" -keyout "$1.key" -out request
    if [ "$1" = "$2" ]; then signer=-selfsign; else signer="-cert $2.pem"; fi
    openssl ca -batch -notext -config ca.conf $signer -keyfile "$2.key" -extensions "$3" \
        -startdate "${5:-2027}0101000000Z" -enddate "${6:-2040}0101000000Z" -in request -out "$1.pem"
}

issue ca ca authority
issue good ca host
issue client ca client
issue elsewhere ca elsewhere
issue expired ca host "$p256" 2020 2025
issue brief ca host "$p256" 2027 2029
issue future ca host "$p256" 2035 2040
issue ed25519 ca host ed25519
issue stranger stranger authority
issue foreign stranger host
issue middle ca authority 'ec -pkeyopt ec_paramgen_curve:P-384'
issue chained middle host
cat middle.pem >>chained.pem
# A host's own certificate does not make it an authority.
issue forged elsewhere host
cat elsewhere.pem >>forged.pem
issue rsa-ca rsa-ca authority rsa:2048
issue rsa rsa-ca host rsa:2048
