AWSTemplateFormatVersion: "2010-09-09"
Description: Installs asdeployed in every account of some organisational units, and in each that joins them later.

Parameters:
  TemplateUrl:
    Type: String
    Description: One of the URLs that `asdeployed package` printed.
  OrganizationalUnitIds:
    Type: CommaDelimitedList
  Regions:
    Type: CommaDelimitedList
    Description: Only those that were given to `asdeployed package`.
  PermissionsBoundaryName:
    Type: String
    Default: ""
    Description: Optional. A policy that each account has.

Resources:
  Everywhere:
    Type: AWS::CloudFormation::StackSet
    Properties:
      StackSetName: asdeployed
      TemplateURL: !Ref TemplateUrl
      PermissionModel: SERVICE_MANAGED
      Capabilities: [CAPABILITY_IAM]
      # Plans stop without the stack, so an account that leaves its unit keeps it.
      AutoDeployment: { Enabled: true, RetainStacksOnAccountRemoval: true }
      OperationPreferences: { RegionConcurrencyType: PARALLEL, MaxConcurrentPercentage: 25, FailureTolerancePercentage: 25 }
      Parameters:
        - { ParameterKey: PermissionsBoundaryName, ParameterValue: !Ref PermissionsBoundaryName }
      StackInstancesGroup:
        - DeploymentTargets: { OrganizationalUnitIds: !Ref OrganizationalUnitIds }
          Regions: !Ref Regions
