description: 64 senders into one port with no rate control, so PFC never rests.
topology: {star: {hosts: 65, rate: 100G}}
switch: {pfc: {xoff: 20KB, xon: 16KB}}
nic: {cc: none}
traffic: [{incast: {to: h0, size: 40MB}}]
