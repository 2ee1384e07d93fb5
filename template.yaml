AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: asdeployed records the image that each workload is deployed with, for Terraform to read.

Parameters:
  Prefix:
    Type: String
    Default: /asdeployed
    Description: Where the SSM parameters go. It cannot be changed later.
    MaxLength: 100
    AllowedPattern: "^(?!/([aA][wW][sS]|[sS][sS][mM]))(/[A-Za-z0-9_.-]+){1,5}$"
    ConstraintDescription: >-
      must be a path of up to five levels such as /asdeployed, with no slash at the end,
      and must not start with /aws or /ssm
  TrackedWorkloads:
    Type: String
    Default: "*"
    Description: Comma-separated patterns of workload ids to record, such as ecs/prod/*,lambda/*.
    MaxLength: 1000
    AllowedPattern: "^(\\*|(ecs|apprunner|lambda|lambda-alias|ecs-schedule|ecs-rule|ecs-family|batch)[/*])[A-Za-z0-9_./*-]*(,(\\*|(ecs|apprunner|lambda|lambda-alias|ecs-schedule|ecs-rule|ecs-family|batch)[/*])[A-Za-z0-9_./*-]*)*$"
    ConstraintDescription: must be patterns such as ecs/prod/*,lambda/*, with no spaces
  TrackedRepositories:
    Type: String
    Default: "*"
    Description: Comma-separated patterns of ECR repositories that get a last-push parameter, such as shop/*. It may be empty.
    MaxLength: 1000
    AllowedPattern: "^([a-z0-9._/*-]+(,[a-z0-9._/*-]+)*)?$"
    ConstraintDescription: must be patterns of repository names such as shop/*,api, in lower case and with no spaces
  StateSources:
    Type: String
    Default: ""
    Description: Optional. Comma-separated S3 buckets, or bucket/folder, that hold Terraform's or Pulumi's states. Only read.
    MaxLength: 1000
    AllowedPattern: "^([a-z0-9][a-z0-9.-]{2,62}(/[A-Za-z0-9_.:=+@-]+)*/?(,[a-z0-9][a-z0-9.-]{2,62}(/[A-Za-z0-9_.:=+@-]+)*/?)*)?$"
    ConstraintDescription: must be names such as my-states,other-states/prod, with no s3:// and no spaces
  StateKmsKeyArns:
    Type: String
    Default: ""
    Description: Optional. Comma-separated ARNs of the KMS keys that encrypt those states.
    AllowedPattern: "^(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+(,arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)*)?$"
    ConstraintDescription: must be ARNs of keys, not aliases, with no spaces
  StateRoleArn:
    Type: String
    Default: ""
    Description: Optional. A role to assume for a state bucket in another account.
    AllowedPattern: "^(arn:[a-z-]+:iam::[0-9]{12}:role/[A-Za-z0-9_+=,.@/-]+)?$"
    ConstraintDescription: must be the ARN of a role
  AlertEmail:
    Type: String
    Default: ""
    Description: Optional. An address for findings and alarms.
    AllowedPattern: "^([^@\\s]+@[^@\\s]+)?$"
    ConstraintDescription: must be one e-mail address
  SlackWorkspaceId:
    Type: String
    Default: ""
    Description: Optional. A Slack workspace that this account has authorised in Amazon Q Developer in chat applications.
    AllowedPattern: "^[0-9A-Z]{0,255}$"
    ConstraintDescription: must be a workspace's id, such as T0123ABCD
  SlackChannelId:
    Type: String
    Default: ""
    Description: Optional. The channel in that workspace for findings and alarms.
    AllowedPattern: "^[0-9A-Z]{0,255}$"
    ConstraintDescription: must be a channel's id, such as C0123ABCD, and not its name
  EnableRollout:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Adds the function through which Terraform starts CodeDeploy deployments.
  RolloutGroups:
    Type: String
    Default: "*/*"
    Description: Comma-separated patterns of the CodeDeploy groups that it may deploy to, such as shop/web,billing/*.
    MaxLength: 2000
    AllowedPattern: "^[A-Za-z0-9_.+=@*-]+/[A-Za-z0-9_.+=@*-]+(,[A-Za-z0-9_.+=@*-]+/[A-Za-z0-9_.+=@*-]+)*$"
    ConstraintDescription: must be patterns of application/group, with no spaces
  PlainParameters:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: With false, only records are written, one parameter for each workload. The modules need no more.
  RetentionDays:
    Type: Number
    Default: 90
    MinValue: 1
    Description: How long history, and the record of a deleted workload, are kept.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]
    Description: How long the functions' logs are kept.
  IndexStateMemory:
    Type: Number
    Default: 512
    MinValue: 256
    MaxValue: 10240
    Description: Megabytes for the function that reads states. 512 reads a state of 48 MB, and 1024 one of 100 MB.
  PermissionsBoundaryArn:
    Type: String
    Default: ""
    Description: Optional. A permissions boundary for each of the stack's roles.
    AllowedPattern: "^(arn:[a-z-]+:iam::([0-9]{12}|aws):policy/[A-Za-z0-9_+=,.@/-]+)?$"
    ConstraintDescription: must be the ARN of a policy
  PermissionsBoundaryName:
    Type: String
    Default: ""
    Description: Optional. Without that ARN, the name of such a policy in this account, so that one value suits many accounts.
    AllowedPattern: "^([A-Za-z0-9_+=,.@-][A-Za-z0-9_+=,.@/-]*)?$"
    ConstraintDescription: must be a policy's name, after its path if it has one
  KmsKeyArn:
    Type: String
    Default: ""
    Description: Optional. Your own key for the table, queues, topics and logs. Its policy must allow Logs, CloudWatch and EventBridge.
    AllowedPattern: "^(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+)?$"
    ConstraintDescription: must be the ARN of a key, not an alias

Rules:
  SlackNeedsBoth:
    Assertions:
      - Assert: !Or
          - !And [!Equals [!Ref SlackWorkspaceId, ""], !Equals [!Ref SlackChannelId, ""]]
          - !And [!Not [!Equals [!Ref SlackWorkspaceId, ""]], !Not [!Equals [!Ref SlackChannelId, ""]]]
        AssertDescription: Give both SlackWorkspaceId and SlackChannelId, or neither.

Conditions:
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryArn, ""]]
  HasBoundaryName: !Not [!Equals [!Ref PermissionsBoundaryName, ""]]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasSlack: !And [!Not [!Equals [!Ref SlackWorkspaceId, ""]], !Not [!Equals [!Ref SlackChannelId, ""]]]
  HasStateSources: !Not [!Equals [!Ref StateSources, ""]]
  HasStateKeys: !Not [!Equals [!Ref StateKmsKeyArns, ""]]
  HasStateRole: !Not [!Equals [!Ref StateRoleArn, ""]]
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  HasRollout: !Equals [!Ref EnableRollout, "true"]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: app.handler
    MemorySize: 512
    Timeout: 60
    Layers: [!Ref CoreLayer]
    Environment:
      Variables:
        STACK: !Ref AWS::StackName
        ACCOUNT: !Ref AWS::AccountId
        URL_SUFFIX: !Ref AWS::URLSuffix
        PREFIX: !Ref Prefix
        TABLE: !Ref Table
        QUEUE_URL: !Ref Queue
        TOPIC_ARN: !Ref Topic
        CHAT_TOPIC_ARN: !If [HasSlack, !Ref ChatTopic, ""]
        TRACKED_WORKLOADS: !Ref TrackedWorkloads
        TRACKED_REPOSITORIES: !Ref TrackedRepositories
        PLAIN_PARAMETERS: !Ref PlainParameters
        RETENTION_DAYS: !Ref RetentionDays
        STATE_SOURCES: !Ref StateSources

Resources:
  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      BuildMethod: python3.13
      BuildArchitecture: arm64
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  # Storage and queues

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      SSESpecification: !If
        - HasKey
        - { SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn }
        - !Ref AWS::NoValue
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
      TimeToLiveSpecification: { AttributeName: expires_at, Enabled: true }

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      # Longer than reconcile can run, so that a workload never has two writers.
      VisibilityTimeout: 150
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadPrompts.Arn
        maxReceiveCount: 10

  DeadPrompts:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  DeadEvents:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  DeadEventsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadEvents]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: events.amazonaws.com }
            Action: sqs:SendMessage
            Resource: !GetAtt DeadEvents.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !GetAtt DeploymentsRule.Arn
                  - !GetAtt CallsRule.Arn
                  - !GetAtt FunctionsRule.Arn
                  - !GetAtt ImagesRule.Arn
                  - !GetAtt SweepRule.Arn
                  - !If [HasStateSources, !GetAtt StatesRule.Arn, !Ref AWS::NoValue]

  KeyUsePolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasKey
    Properties:
      Description: Uses the stack's key, through the services that its role may already call.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !Ref KmsKeyArn
            Condition:
              StringEquals:
                kms:ViaService:
                  - !Sub dynamodb.${AWS::Region}.amazonaws.com
                  - !Sub sns.${AWS::Region}.amazonaws.com
                  - !Sub sqs.${AWS::Region}.amazonaws.com
          # Logs asks these of whoever writes to an encrypted group.
          - Effect: Allow
            Action: [kms:Decrypt, kms:DescribeKey, kms:Encrypt, kms:GenerateDataKey, kms:ReEncryptFrom, kms:ReEncryptTo]
            Resource: !Ref KmsKeyArn
            Condition: { StringEquals: { "kms:ViaService": [!Sub "logs.${AWS::Region}.amazonaws.com"] } }

  StackParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub ${Prefix}/meta/stack
      Type: String
      Description: How the Terraform modules and the command line find the stack's parts.
      Value: !Sub
        - >-
          {"format":1,"stack":"${AWS::StackName}","version":"0.3.0","tracked":"${TrackedWorkloads}",
          "lookup_function":"${LookupFunction}","lookup_format":4,"rollout_function":"${Rollout}",
          "index_state_function":"${IndexStateFunction}","table":"${Table}","table_format":2,
          "kms_key_arn":"${KmsKeyArn}","queue_url":"${Queue}","dead_letter_queue_urls":["${DeadPrompts}","${DeadEvents}"]}
        - Rollout: !If [HasRollout, !Ref RolloutFunction, ""]

  # Rules

  DeploymentsRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Rollouts, as the platforms themselves report them.
      EventPattern:
        source: [aws.ecs, aws.codedeploy, aws.apprunner]
        detail-type:
          - ECS Deployment State Change
          - ECS Service Action
          - CodeDeploy Deployment State-change Notification
          - AppRunner Service Status Change
          - AppRunner Service Operation Status Change
      Targets:
        - { Id: route, Arn: !GetAtt RouteFunction.Arn, DeadLetterConfig: { Arn: !GetAtt DeadEvents.Arn } }

  CallsRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Calls that may change an image. They arrive only where the account has a trail.
      EventPattern:
        detail-type: [AWS API Call via CloudTrail]
        source: [aws.ecs, aws.codedeploy, aws.apprunner, aws.lambda, aws.scheduler, aws.events, aws.batch]
        detail:
          errorCode: [{ exists: false }]
          eventName:
            - RegisterTaskDefinition
            - DeregisterTaskDefinition
            - CreateService
            - UpdateService
            - DeleteService
            - UpdateServicePrimaryTaskSet
            - DeleteTaskSet
            - CreateExpressGatewayService
            - UpdateExpressGatewayService
            - DeleteExpressGatewayService
            - CreateDeployment
            - StartDeployment
            # Lambda's names end in a date, such as 20150331v2.
            - prefix: CreateFunction2
            - prefix: UpdateFunctionCode
            - prefix: DeleteFunction2
            - prefix: CreateAlias2
            - prefix: UpdateAlias2
            - prefix: DeleteAlias2
            - CreateSchedule
            - UpdateSchedule
            - DeleteSchedule
            - PutTargets
            - RemoveTargets
            - RegisterJobDefinition
            - DeregisterJobDefinition
      Targets:
        - { Id: route, Arn: !GetAtt RouteFunction.Arn, DeadLetterConfig: { Arn: !GetAtt DeadEvents.Arn } }

  FunctionsRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Functions created, updated or deleted, as Lambda itself reports them.
      EventPattern:
        source: [aws.lambda]
        detail-type:
          - Event Function Version Activating
          - Event Function Version Activated
          - Event Function Version Activation Failed
          - Event Function Version Active Non Invocable
          - Event Function Version Updating
          - Event Function Version Updated
          - Event Function Version Update Failed
          - Event Function Version Deactivating
          - Event Function Version Deactivated
          - Event Function Version Deleting
          - Event Function Version Deleted
      Targets:
        - { Id: route, Arn: !GetAtt RouteFunction.Arn, DeadLetterConfig: { Arn: !GetAtt DeadEvents.Arn } }

  ImagesRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Images pushed to ECR, replicated, archived or deleted.
      EventPattern:
        source: [aws.ecr]
        detail-type: [ECR Image Action, ECR Replication Action]
        detail:
          result: [SUCCESS]
      Targets:
        - { Id: route, Arn: !GetAtt RouteFunction.Arn, DeadLetterConfig: { Arn: !GetAtt DeadEvents.Arn } }

  StatesRule:
    Type: AWS::Events::Rule
    Condition: HasStateSources
    Properties:
      Description: Terraform states written or deleted, where the bucket sends events to EventBridge.
      EventPattern:
        source: [aws.s3]
        detail-type: [Object Created, Object Deleted]
        detail:
          bucket:
            # Each folder is split off as `-/folder`, which is no bucket's name.
            name: !Split [",", !Join [",-/", !Split [/, !Ref StateSources]]]
          object:
            key: [{ anything-but: { suffix: .tflock } }]
      Targets:
        - Id: index-state
          Arn: !GetAtt IndexStateFunction.Arn
          DeadLetterConfig: { Arn: !GetAtt DeadEvents.Arn }

  SweepRule:
    Type: AWS::Events::Rule
    Properties:
      Description: The sweep, which makes up for lost events.
      ScheduleExpression: rate(5 minutes)
      Targets:
        - { Id: sweep, Arn: !GetAtt SweepFunction.Arn, DeadLetterConfig: { Arn: !GetAtt DeadEvents.Arn } }

  DeploymentsPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref RouteFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt DeploymentsRule.Arn

  CallsPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref RouteFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt CallsRule.Arn

  FunctionsPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref RouteFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt FunctionsRule.Arn

  ImagesPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref RouteFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt ImagesRule.Arn

  StatesPermission:
    Type: AWS::Lambda::Permission
    Condition: HasStateSources
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref IndexStateFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt StatesRule.Arn

  SweepPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref SweepFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt SweepRule.Arn

  # route

  RouteFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Turns an event into requests on the queue.
      CodeUri: functions/route
      Role: !GetAtt RouteRole.Arn
      LoggingConfig: { LogGroup: !Ref RouteLogs }
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: { Type: SQS, Destination: !GetAtt DeadEvents.Arn }

  RouteLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  RouteRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUsePolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: route
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt RouteLogs.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt Queue.Arn, !GetAtt DeadEvents.Arn]
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ecs:ListClusters
                Resource: "*"
              - Effect: Allow
                Action: ecs:DescribeServices
                Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - Effect: Allow
                Action: codedeploy:GetDeploymentGroup
                Resource: !Sub arn:${AWS::Partition}:codedeploy:${AWS::Region}:${AWS::AccountId}:deploymentgroup:*

  # reconcile

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Reads a workload and writes its record and parameters.
      CodeUri: functions/reconcile
      Timeout: 120
      Role: !GetAtt ReconcileRole.Arn
      LoggingConfig: { LogGroup: !Ref ReconcileLogs }
      Events:
        Prompts:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Two can use all of SSM's three writes a second. Unlike reserved concurrency, any account allows it.
            ScalingConfig: { MaximumConcurrency: 2 }

  ReconcileLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  ReconcileRole:
    Type: AWS::IAM::Role
    # So that on deletion the only writer is gone before the plain parameters are removed.
    DependsOn: Installation
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref ObservePolicy, !If [HasKey, !Ref KeyUsePolicy, !Ref AWS::NoValue]]
      Policies:
        - PolicyName: reconcile
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ReconcileLogs.Arn
              - Effect: Allow
                Action:
                  [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
                Resource: !GetAtt Queue.Arn
              - Effect: Allow
                Action: [dynamodb:Query, dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [ssm:GetParameters, ssm:GetParametersByPath, ssm:PutParameter, ssm:DeleteParameters]
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/*
              # The modules' memory tells a deploy that Terraform meant from a revert.
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory/*
              - Effect: Allow
                Action: [ecr:DescribeImages, ecr:BatchGetImage, ecr:GetLifecyclePolicy]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/*
              - Effect: Allow
                Action: ecr:DescribePullThroughCacheRules
                Resource: "*"
              - Effect: Allow
                Action: sns:Publish
                Resource: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]
              - Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default

  ObservePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Reads what one workload is deployed with.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ecs:DescribeServices, ecs:DescribeServiceDeployments, ecs:DescribeServiceRevisions, ecs:DescribeTasks]
            Resource:
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service-deployment/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service-revision/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/*
          - Effect: Allow
            Action: [apprunner:DescribeService, apprunner:ListOperations]
            Resource: !Sub arn:${AWS::Partition}:apprunner:${AWS::Region}:${AWS::AccountId}:service/*
          - Effect: Allow
            Action: [lambda:GetFunction, lambda:GetAlias, lambda:GetProvisionedConcurrencyConfig]
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*
          - Effect: Allow
            Action: scheduler:GetSchedule
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/*
          # For a schedule that is encrypted with a key of your own.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
            Condition: { StringEquals: { "kms:ViaService": !Sub "scheduler.${AWS::Region}.amazonaws.com" } }
          # For an event bus that is, and for nothing else that the key encrypts.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
            Condition:
              StringLike:
                kms:EncryptionContext:aws:events:event-bus:arn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/*
          - Effect: Allow
            Action: events:ListTargetsByRule
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/*
          # These calls name no resource.
          - Effect: Allow
            Action: [ecs:DescribeTaskDefinition, ecs:ListTasks, apprunner:ListServices, batch:DescribeJobDefinitions]
            Resource: "*"

  # sweep

  SweepFunction:
    Type: AWS::Serverless::Function
    # It migrates the table, so in an update these must have their new code first.
    DependsOn: [LookupFunction, RouteFunction]
    Properties:
      Description: Finds the records and parameters that differ from what is there.
      CodeUri: functions/sweep
      # It spends its time waiting on rate limits, and waiting is billed by memory.
      MemorySize: 320
      Timeout: 900
      Role: !GetAtt SweepRole.Arn
      LoggingConfig: { LogGroup: !Ref SweepLogs }
      Environment:
        Variables:
          INDEX_STATE_FUNCTION: !Ref IndexStateFunction
      EventInvokeConfig:
        MaximumRetryAttempts: 1
        DestinationConfig:
          OnFailure: { Type: SQS, Destination: !GetAtt DeadEvents.Arn }

  SweepLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  SweepRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUsePolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: sweep
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SweepLogs.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt Queue.Arn, !GetAtt DeadEvents.Arn]
              # The migration deletes. Its transactions span partitions, so no condition on the keys narrows that.
              - Effect: Allow
                Action: [dynamodb:Query, dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/*
              - Effect: Allow
                Action: ssm:GetParameters
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/ecr/*
              # Where this is on, each parameter that is read is billed, and the sweep reads fewer.
              - Effect: Allow
                Action: ssm:GetServiceSetting
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:servicesetting/ssm/parameter-store/high-throughput-enabled
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt IndexStateFunction.Arn
              - Effect: Allow
                Action: sns:Publish
                Resource: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]
              - Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default
              - Effect: Allow
                Action: ecs:DescribeServices
                Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - Effect: Allow
                Action: [ecr:DescribeRepositories, ecr:DescribeImages, ecr:BatchGetImage, ecr:GetLifecyclePolicy]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/*
              - Effect: Allow
                Action: ecr:DescribePullThroughCacheRules
                Resource: "*"
              - Effect: Allow
                Action: [apprunner:DescribeService, apprunner:ListOperations]
                Resource: !Sub arn:${AWS::Partition}:apprunner:${AWS::Region}:${AWS::AccountId}:service/*
              - Effect: Allow
                Action: [lambda:ListAliases, lambda:GetFunctionConfiguration]
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*
              - Effect: Allow
                Action: scheduler:GetSchedule
                Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/*
              # For a schedule that is encrypted with a key of your own.
              - Effect: Allow
                Action: kms:Decrypt
                Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
                Condition: { StringEquals: { "kms:ViaService": !Sub "scheduler.${AWS::Region}.amazonaws.com" } }
              # For an event bus that is, and for nothing else that the key encrypts.
              - Effect: Allow
                Action: kms:Decrypt
                Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
                Condition:
                  StringLike:
                    kms:EncryptionContext:aws:events:event-bus:arn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/*
              - Effect: Allow
                Action: events:ListTargetsByRule
                Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/*
              # These calls name no resource.
              - Effect: Allow
                Action:
                  - apprunner:ListServices
                  - batch:DescribeJobDefinitions
                  - ecs:DescribeTaskDefinition
                  - ecs:ListClusters
                  - ecs:ListServices
                  - ecs:ListTaskDefinitionFamilies
                  - events:ListEventBuses
                  - events:ListRules
                  - lambda:ListFunctions
                  - scheduler:ListSchedules
                  - ssm:DescribeParameters
                Resource: "*"

  # lookup

  LookupFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Tells Terraform what a workload is deployed with now. It writes only what it saw.
      CodeUri: functions/lookup
      Role: !GetAtt LookupRole.Arn
      LoggingConfig: { LogGroup: !Ref LookupLogs }

  LookupLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  LookupRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref ObservePolicy, !If [HasKey, !Ref KeyUsePolicy, !Ref AWS::NoValue]]
      Policies:
        - PolicyName: lookup
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt LookupLogs.Arn
              - Effect: Allow
                Action: [dynamodb:Query, dynamodb:GetItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition: { "ForAllValues:StringEquals": { "dynamodb:LeadingKeys": [sightings] } }
              - Effect: Allow
                Action: [lambda:GetFunctionConfiguration, lambda:ListVersionsByFunction]
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*
              # This call names no resource.
              - Effect: Allow
                Action: ecs:ListServices
                Resource: "*"
              - Effect: Allow
                Action: ssm:GetParameters
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/*
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory/*
              # The times of pushes tell a release from an old tag, where a module remembers nothing yet.
              - Effect: Allow
                Action: ecr:DescribeImages
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/*

  # index_state

  IndexStateFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Reads Terraform states, and keeps their addresses, identities, images and lineage.
      CodeUri: functions/index_state
      MemorySize: !Ref IndexStateMemory
      Timeout: 280
      Role: !GetAtt IndexStateRole.Arn
      LoggingConfig: { LogGroup: !Ref IndexStateLogs }
      Environment:
        Variables:
          STATE_ROLE_ARN: !Ref StateRoleArn
          MEMORY_MEGABYTES: !Ref IndexStateMemory
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: { Type: SQS, Destination: !GetAtt DeadEvents.Arn }

  IndexStateLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  IndexStateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUsePolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: index-state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt IndexStateLogs.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt Queue.Arn, !GetAtt DeadEvents.Arn]
              - Effect: Allow
                Action:
                  [dynamodb:Query, dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ecs:DescribeTaskDefinition
                Resource: "*"
              # A template cannot map over a list, so these ARNs are made by replacing separators. That
              # needs a literal partition, hence `*`, and leaves spare entries in `-`, which is no bucket.
              - !If
                - HasStateSources
                - Effect: Allow
                  Action: s3:ListBucket
                  Resource: !Split
                    - ","
                    - !Sub
                      - arn:*:s3:::${Buckets}
                      - Buckets: !Join [",arn:*:s3:::", !Split [",", !Join [",-/", !Split [/, !Ref StateSources]]]]
                - !Ref AWS::NoValue
              - !If
                - HasStateSources
                - Effect: Allow
                  Action: s3:GetObject
                  Resource: !Split
                    - ","
                    - !Sub
                      - arn:*:s3:::${Keys},arn:*:s3:::${Folders}/*
                      - Keys: !Join [",arn:*:s3:::", !Split [",", !Ref StateSources]]
                        Folders: !Join
                          - "/*,arn:*:s3:::"
                          - !Split [",", !Join [",", !Split ["/,", !Sub "${StateSources},-"]]]
                - !Ref AWS::NoValue
              - !If
                - HasStateKeys
                - Effect: Allow
                  Action: kms:Decrypt
                  Resource: !Split [",", !Ref StateKmsKeyArns]
                - !Ref AWS::NoValue
              - !If
                - HasStateRole
                - Effect: Allow
                  Action: sts:AssumeRole
                  Resource: !Ref StateRoleArn
                - !Ref AWS::NoValue

  # rollout, the only part of the stack that can change a workload

  RolloutFunction:
    Type: AWS::Serverless::Function
    Condition: HasRollout
    Properties:
      Description: Starts a CodeDeploy deployment for Terraform, and waits for it.
      CodeUri: functions/rollout
      MemorySize: 256
      Timeout: 900
      Role: !GetAtt RolloutRole.Arn
      LoggingConfig: { LogGroup: !Ref RolloutLogs }
      Environment:
        Variables:
          # It goes into the user agent, by which CloudTrail's events are told to be Terraform's.
          AWS_SDK_UA_APP_ID: asdeployed-for-terraform

  RolloutLogs:
    Type: AWS::Logs::LogGroup
    Condition: HasRollout
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  RolloutRole:
    Type: AWS::IAM::Role
    Condition: HasRollout
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUsePolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: rollout
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt RolloutLogs.Arn
              - Effect: Allow
                Action: ecs:DescribeServices
                Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - Effect: Allow
                Action:
                  - codedeploy:BatchGetDeployments
                  - codedeploy:CreateDeployment
                  - codedeploy:GetDeployment
                  - codedeploy:GetDeploymentGroup
                  - codedeploy:ListDeployments
                # A separator cannot hold the account. No other account's groups can be reached all the same.
                Resource: !Split
                  - ","
                  - !Sub
                    - arn:*:codedeploy:*:*:deploymentgroup:${Groups}
                    - Groups: !Join [",arn:*:codedeploy:*:*:deploymentgroup:", !Split [",", !Ref RolloutGroups]]
              # CreateDeployment needs these three of its caller as well.
              - Effect: Allow
                Action: [codedeploy:GetApplicationRevision, codedeploy:RegisterApplicationRevision]
                Resource: !Sub arn:${AWS::Partition}:codedeploy:${AWS::Region}:${AWS::AccountId}:application:*
              - Effect: Allow
                Action: codedeploy:GetDeploymentConfig
                Resource: !Sub arn:${AWS::Partition}:codedeploy:${AWS::Region}:${AWS::AccountId}:deploymentconfig:*

  # installation

  Installation:
    Type: Custom::Installation
    # A second stack with the same prefix fails on StackParameter, and so never deletes the first one's.
    DependsOn: StackParameter
    Properties:
      ServiceToken: !GetAtt InstallationFunction.Arn
      ServiceTimeout: 900
      Prefix: !Ref Prefix

  SweepNow:
    Type: Custom::SweepNow
    DependsOn: [ReconcileFunction, DeploymentsPermission, CallsPermission, FunctionsPermission, ImagesPermission]
    Properties:
      ServiceToken: !GetAtt InstallationFunction.Arn
      ServiceTimeout: 900
      # A change to any of these starts a sweep at once.
      Settings:
        - !Ref TrackedWorkloads
        - !Ref TrackedRepositories
        - !Ref StateSources
        - !Ref StateKmsKeyArns
        - !Ref StateRoleArn
        - !Ref PlainParameters
        - !Ref IndexStateMemory
      TableFormat: 2

  InstallationFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Starts the first sweep, and removes the plain parameters when the stack is deleted.
      CodeUri: functions/installation
      Timeout: 840
      Role: !GetAtt InstallationRole.Arn
      LoggingConfig: { LogGroup: !Ref InstallationLogs }
      Environment:
        Variables:
          SWEEP_FUNCTION: !Ref SweepFunction

  InstallationLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  InstallationRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUsePolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: installation
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt InstallationLogs.Arn
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt SweepFunction.Arn
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [ssm:GetParametersByPath, ssm:DeleteParameters]
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/*

  # Policies for people and pipelines

  TerraformRunnerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What the asdeployed Terraform modules read and invoke.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ssm:GetParameter, ssm:GetParameters, ssm:GetParametersByPath]
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/*
          # The modules' memory. Whoever writes it can make the next apply ship the configured image.
          - Effect: Allow
            Action:
              - ssm:AddTagsToResource
              - ssm:DeleteParameter
              - ssm:GetParameter
              - ssm:GetParametersByPath
              - ssm:ListTagsForResource
              - ssm:PutParameter
              - ssm:RemoveTagsFromResource
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory/*
          # The provider makes this call for each parameter that it manages. It names no resource, and gives no value.
          - Effect: Allow
            Action: ssm:DescribeParameters
            Resource: "*"
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource:
              # The provider invokes a function by its qualified name.
              - !GetAtt LookupFunction.Arn
              - !Sub ${LookupFunction.Arn}:$LATEST
              - !If [HasRollout, !GetAtt RolloutFunction.Arn, !Ref AWS::NoValue]
              - !If [HasRollout, !Sub "${RolloutFunction.Arn}:$LATEST", !Ref AWS::NoValue]
          - Effect: Allow
            Action: ecs:DescribeTaskDefinition
            Resource: "*"

  CommandLinePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What the asdeployed command needs. It cannot change a workload, or choose a recorded image.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/meta/*
          - Effect: Allow
            Action: ssm:GetParametersByPath
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory/*
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt Table.Arn
          - !If
            - HasKey
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Ref KmsKeyArn
              Condition:
                StringEquals:
                  kms:ViaService:
                    - !Sub dynamodb.${AWS::Region}.amazonaws.com
                    - !Sub sqs.${AWS::Region}.amazonaws.com
            - !Ref AWS::NoValue
          # doctor
          - !If
            - HasKey
            - { Effect: Allow, Action: "kms:GetKeyPolicy", Resource: !Ref KmsKeyArn }
            - !Ref AWS::NoValue
          # sync and forget
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
          # state push and state remove, and doctor
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: [!GetAtt IndexStateFunction.Arn, !GetAtt LookupFunction.Arn]
          # check, adopt, status and sync read workloads and images.
          - Effect: Allow
            Action: [ecs:DescribeServices, ecs:DescribeServiceDeployments, ecs:DescribeServiceRevisions, ecs:DescribeTasks]
            Resource:
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service-deployment/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service-revision/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/*
          - Effect: Allow
            Action: [apprunner:DescribeService, apprunner:ListOperations]
            Resource: !Sub arn:${AWS::Partition}:apprunner:${AWS::Region}:${AWS::AccountId}:service/*
          - Effect: Allow
            Action:
              - lambda:GetAlias
              - lambda:GetFunction
              - lambda:GetFunctionConfiguration
              - lambda:GetProvisionedConcurrencyConfig
              - lambda:ListAliases
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*
          - Effect: Allow
            Action: scheduler:GetSchedule
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/*
          # For a schedule that is encrypted with a key of your own.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
            Condition: { StringEquals: { "kms:ViaService": !Sub "scheduler.${AWS::Region}.amazonaws.com" } }
          # For an event bus that is, and for nothing else that the key encrypts.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
            Condition:
              StringLike:
                kms:EncryptionContext:aws:events:event-bus:arn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/*
          - Effect: Allow
            Action: [ecr:DescribeImages, ecr:BatchGetImage, ecr:GetLifecyclePolicy]
            Resource: !Sub arn:${AWS::Partition}:ecr:*:${AWS::AccountId}:repository/*
          - Effect: Allow
            Action: [events:ListTargetsByRule, events:DescribeRule]
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/*
          # doctor
          - Effect: Allow
            Action: sqs:GetQueueAttributes
            Resource: [!GetAtt DeadPrompts.Arn, !GetAtt DeadEvents.Arn]
          - Effect: Allow
            Action: [cloudformation:DescribeStacks, cloudformation:DescribeStackResources]
            Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/${AWS::StackName}/*
          # It cannot name itself, so this names every policy that CloudFormation makes for the stack.
          - Effect: Allow
            Action: iam:ListEntitiesForPolicy
            Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${AWS::StackName}-*
          # An organization's trail belongs to another account.
          - Effect: Allow
            Action: [cloudtrail:GetTrailStatus, cloudtrail:GetEventSelectors]
            Resource: !Sub arn:${AWS::Partition}:cloudtrail:*:*:trail/*
          # These calls name no resource.
          - Effect: Allow
            Action:
              - apprunner:ListServices
              - batch:DescribeJobDefinitions
              - cloudtrail:DescribeTrails
              - cloudtrail:LookupEvents
              - ecr:DescribePullThroughCacheRules
              - ecs:DescribeTaskDefinition
              - ecs:ListClusters
              - ecs:ListServices
              - ecs:ListTaskDefinitionFamilies
              - ecs:ListTasks
              - events:ListEventBuses
              - events:ListRules
              - lambda:ListFunctions
              - scheduler:ListSchedules
              - ssm:DescribeParameters
            Resource: "*"

  ReadOnlyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Plans with the asdeployed modules, checks a plan and reads status. It can start and queue nothing.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ssm:GetParameter, ssm:GetParameters, ssm:GetParametersByPath]
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}/*
          - Effect: Allow
            Action: [ssm:GetParameter, ssm:ListTagsForResource]
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory/*
          - Effect: Allow
            Action: ssm:GetParametersByPath
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Prefix}-memory/*
          # The provider makes this call for the modules' memory. It names no resource, and gives no value.
          - Effect: Allow
            Action: ssm:DescribeParameters
            Resource: "*"
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: [!GetAtt LookupFunction.Arn, !Sub "${LookupFunction.Arn}:$LATEST"]
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt Table.Arn
          - !If
            - HasKey
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !Ref KmsKeyArn
              Condition:
                StringEquals:
                  kms:ViaService:
                    - !Sub dynamodb.${AWS::Region}.amazonaws.com
            - !Ref AWS::NoValue
          - Effect: Allow
            Action: [ecs:DescribeServices, ecs:DescribeServiceDeployments, ecs:DescribeServiceRevisions, ecs:DescribeTasks]
            Resource:
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service-deployment/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service-revision/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/*
          - Effect: Allow
            Action: [apprunner:DescribeService, apprunner:ListOperations]
            Resource: !Sub arn:${AWS::Partition}:apprunner:${AWS::Region}:${AWS::AccountId}:service/*
          # Not GetFunction, which also gives a function's code. `check` asks lookup for the image instead.
          - Effect: Allow
            Action:
              - lambda:GetAlias
              - lambda:GetFunctionConfiguration
              - lambda:GetProvisionedConcurrencyConfig
              - lambda:ListAliases
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*
          - Effect: Allow
            Action: scheduler:GetSchedule
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/*
          - Effect: Allow
            Action: events:ListTargetsByRule
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/*
          # For a schedule that is encrypted with a key of your own.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
            Condition: { StringEquals: { "kms:ViaService": !Sub "scheduler.${AWS::Region}.amazonaws.com" } }
          # For an event bus that is, and for nothing else that the key encrypts.
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*
            Condition:
              StringLike:
                kms:EncryptionContext:aws:events:event-bus:arn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/*
          - Effect: Allow
            Action: [ecr:DescribeImages, ecr:BatchGetImage, ecr:GetLifecyclePolicy]
            Resource: !Sub arn:${AWS::Partition}:ecr:*:${AWS::AccountId}:repository/*
          # These calls name no resource.
          - Effect: Allow
            Action:
              - apprunner:ListServices
              - batch:DescribeJobDefinitions
              - cloudtrail:LookupEvents
              - ecr:DescribePullThroughCacheRules
              - ecs:DescribeTaskDefinition
              - ecs:ListClusters
              - ecs:ListServices
              - ecs:ListTasks
            Resource: "*"

  # Alerts and the dashboard

  Topic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: asdeployed
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # Chat needs its own form of message, which would be unreadable as e-mail.
  ChatTopic:
    Type: AWS::SNS::Topic
    Condition: HasSlack
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  SlackChannel:
    Type: AWS::Chatbot::SlackChannelConfiguration
    Condition: HasSlack
    Properties:
      ConfigurationName: !Sub ${AWS::StackName}-${AWS::Region}
      SlackWorkspaceId: !Ref SlackWorkspaceId
      SlackChannelId: !Ref SlackChannelId
      SnsTopicArns: [!Ref ChatTopic]
      IamRoleArn: !GetAtt ChatRole.Arn
      # Without one, the limit on what the channel's members may run is AdministratorAccess.
      GuardrailPolicies: [!Ref ChatPolicy]

  ChatPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasSlack
    Properties:
      Description: Draws an alarm's graph in Slack, and nothing else.
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: "cloudwatch:GetMetricWidgetImage", Resource: "*" }]

  ChatRole:
    Type: AWS::IAM::Role
    Condition: HasSlack
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: chatbot.amazonaws.com }, Action: "sts:AssumeRole" }]
      PermissionsBoundary: !If
        - HasBoundary
        - !Ref PermissionsBoundaryArn
        - !If [HasBoundaryName, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref ChatPolicy]

  EmailSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlertEmail
    Properties:
      TopicArn: !Ref Topic
      Protocol: email
      Endpoint: !Ref AlertEmail

  HeartbeatMissingAlarm:
    Type: AWS::CloudWatch::Alarm
    # It would go off at once if it were there before the first sweep.
    DependsOn: SweepNow
    Properties:
      AlarmDescription: >-
        No sweep has finished for 20 minutes. The modules now read workloads live, but plain parameters
        may be stale. Run `asdeployed doctor`.
      Namespace: asdeployed
      MetricName: Heartbeat
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 4
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  HeartbeatBehindAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Some records stay wrong from sweep to sweep. The modules now read those workloads live, but their plain
        parameters may be stale. `asdeployed doctor` and the dashboard name them, with the error and the cure.
      Namespace: asdeployed
      MetricName: WorkloadsBehind
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  AtRiskAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        The next terraform apply may put an old image back. `asdeployed status` and the dashboard name the
        workloads, and the resource to mend in each state.
      Namespace: asdeployed
      MetricName: WorkloadsAtRisk
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 300
      # Long enough to pass over an apply that is still running.
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  ParameterQuotaAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        The account has reached its quota of SSM parameters, so new workloads are not published. Update the
        stack with PlainParameters=false or a narrower TrackedWorkloads, or delete unused parameters.
      Namespace: asdeployed
      MetricName: ParametersOverQuota
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  ParametersNearlyFullAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        The account uses 80% of its 10,000 standard SSM parameters, which all its applications share. Update the
        stack with PlainParameters=false, or a narrower TrackedRepositories or TrackedWorkloads, or delete unused
        parameters.
      Namespace: asdeployed
      MetricName: ParametersInAccount
      Dimensions: [{ Name: service, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 300
      # Long enough for the sweep to remove the parameters of deleted workloads first.
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 8000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  DeadPromptsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Reconciling a workload failed every retry. The sweep makes up for it once the cause is gone.
        `asdeployed doctor` says how to redrive or clear the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadPrompts.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  DeadEventsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        Handling an event failed every retry. The sweep makes up for it once the cause is gone.
        `asdeployed doctor` says how to redrive or clear the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadEvents.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: [!Ref Topic, !If [HasSlack, !Ref ChatTopic, !Ref AWS::NoValue]]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards' names are shared by all of an account's regions.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {
          "start": "-PT12H",
          "widgets": [
            {"type": "text", "x": 0, "y": 0, "width": 24, "height": 1, "properties": {
              "markdown": "## Would the next apply revert anything?"}},
            {"type": "metric", "x": 0, "y": 1, "width": 4, "height": 6, "properties": {
              "title": "Workloads at risk", "region": "${AWS::Region}", "view": "singleValue", "sparkline": true,
              "period": 300, "stat": "Maximum",
              "metrics": [["asdeployed", "WorkloadsAtRisk", "service", "${AWS::StackName}", {"label": "At risk"}]]}},
            {"type": "log", "x": 4, "y": 1, "width": 20, "height": 6, "properties": {
              "title": "Which, and where to mend it (one last seen over 5 minutes ago is mended)",
              "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${SweepLogs}' | SOURCE '${ReconcileLogs}' | filter message = 'at risk' | stats latest(timestamp) as last_seen, latest(images) as deployed, latest(state_images) as in_state, latest(address) as resource, latest(state) as state_file by workload | sort last_seen desc | limit 200"}},

            {"type": "text", "x": 0, "y": 7, "width": 24, "height": 1, "properties": {
              "markdown": "## What was deployed?"}},
            {"type": "metric", "x": 0, "y": 8, "width": 6, "height": 10, "properties": {
              "title": "Deploys and rollbacks", "region": "${AWS::Region}", "view": "timeSeries",
              "period": 3600, "stat": "Sum", "yAxis": {"left": {"min": 0}},
              "metrics": [
                ["asdeployed", "Deploys", "service", "${AWS::StackName}"],
                ["asdeployed", "Rollbacks", "service", "${AWS::StackName}", {"color": "#d62728"}]]}},
            {"type": "log", "x": 6, "y": 8, "width": 18, "height": 6, "properties": {
              "title": "Latest deploys", "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${ReconcileLogs}' | filter message = 'deploy' | stats latest(started_at) as started, latest(images) as image, latest(outcome) as result, latest(deployed_by) as who by workload, deploy | sort started desc | limit 100"}},
            {"type": "log", "x": 6, "y": 14, "width": 18, "height": 4, "properties": {
              "title": "Rolled back or failed", "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${ReconcileLogs}' | filter message = 'deploy' and outcome in ['rolled_back', 'failed'] | stats latest(started_at) as started, latest(images) as image, latest(outcome) as result, latest(deployed_by) as who by workload, deploy | sort started desc | limit 100"}},

            {"type": "text", "x": 0, "y": 18, "width": 24, "height": 1, "properties": {
              "markdown": "## Is the reconciler healthy?"}},
            {"type": "metric", "x": 0, "y": 19, "width": 6, "height": 6, "properties": {
              "title": "Heartbeat, and workloads behind", "region": "${AWS::Region}", "view": "timeSeries",
              "period": 300, "yAxis": {"left": {"min": 0}},
              "metrics": [
                ["asdeployed", "Heartbeat", "service", "${AWS::StackName}", {"stat": "Sum"}],
                ["asdeployed", "WorkloadsBehind", "service", "${AWS::StackName}", {"stat": "Maximum", "color": "#d62728"}]]}},
            {"type": "metric", "x": 6, "y": 19, "width": 6, "height": 6, "properties": {
              "title": "Seconds from event to parameter, and queue age", "region": "${AWS::Region}", "view": "timeSeries",
              "period": 300, "yAxis": {"left": {"min": 0}},
              "metrics": [
                ["asdeployed", "EventToParameterSeconds", "service", "${AWS::StackName}", {"stat": "p50", "label": "Median"}],
                ["asdeployed", "EventToParameterSeconds", "service", "${AWS::StackName}", {"stat": "Maximum", "label": "Slowest"}],
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${Queue.QueueName}", {"stat": "Maximum", "label": "Queue age"}]]}},
            {"type": "metric", "x": 12, "y": 19, "width": 6, "height": 6, "properties": {
              "title": "Dead letters", "region": "${AWS::Region}", "view": "timeSeries",
              "period": 300, "stat": "Maximum", "yAxis": {"left": {"min": 0}},
              "metrics": [
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadPrompts.QueueName}", {"label": "Requests"}],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadEvents.QueueName}", {"label": "Events"}]]}},
            {"type": "metric", "x": 18, "y": 19, "width": 6, "height": 6, "properties": {
              "title": "Repairs by the sweep, and refusals", "region": "${AWS::Region}", "view": "timeSeries",
              "period": 300, "stat": "Sum", "yAxis": {"left": {"min": 0}},
              "metrics": [
                ["asdeployed", "RepairsBySweep", "service", "${AWS::StackName}"],
                ["asdeployed", "EventsNotUnderstood", "service", "${AWS::StackName}"],
                ["asdeployed", "ParametersOverQuota", "service", "${AWS::StackName}"]]}},
            {"type": "log", "x": 0, "y": 25, "width": 18, "height": 6, "properties": {
              "title": "Behind or passed over (one last seen over 5 minutes ago is mended)",
              "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${SweepLogs}' | filter message in ['behind', 'passed over'] | stats latest(timestamp) as last_seen, latest(message) as standing, latest(error) as why, latest(cure) as what_to_do by subject | sort last_seen desc | limit 200"}},
            {"type": "metric", "x": 18, "y": 25, "width": 6, "height": 6, "properties": {
              "title": "The account's SSM parameters, once half of its 10,000", "region": "${AWS::Region}", "view": "timeSeries",
              "period": 300, "stat": "Maximum", "yAxis": {"left": {"min": 0}},
              "metrics": [["asdeployed", "ParametersInAccount", "service", "${AWS::StackName}"]]}},
            {"type": "log", "x": 0, "y": 31, "width": 24, "height": 6, "properties": {
              "title": "Problems", "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${RouteLogs}' | SOURCE '${ReconcileLogs}' | SOURCE '${SweepLogs}' | SOURCE '${LookupLogs}' | SOURCE '${IndexStateLogs}' | filter level in ['WARNING', 'ERROR'] | fields @timestamp, message, subject, state, event_id, error, reason | sort @timestamp desc | limit 100"}}
          ]
        }

Outputs:
  TerraformRunnerPolicyArn:
    Description: Attach this to the roles that run Terraform with the asdeployed modules.
    Value: !Ref TerraformRunnerPolicy
  CommandLinePolicyArn:
    Description: Attach this to those who use the asdeployed command.
    Value: !Ref CommandLinePolicy
  ReadOnlyPolicyArn:
    Description: Attach this to a pull request's role, which plans, checks and reads status.
    Value: !Ref ReadOnlyPolicy
  DashboardName:
    Description: The CloudWatch dashboard.
    Value: !Ref Dashboard
  TopicArn:
    Description: Findings and alarms are published here.
    Value: !Ref Topic
  TableName:
    Description: The table of records and history. It is kept when the stack is deleted.
    Value: !Ref Table
  LookupFunctionName:
    Description: The function that says what a workload is deployed with now.
    Value: !Ref LookupFunction
