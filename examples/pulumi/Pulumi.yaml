name: shop
runtime: nodejs
description: An awsx service that a pipeline deploys through CodeDeploy
